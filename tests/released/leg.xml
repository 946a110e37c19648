<mujoco model="leg">
  <!-- A trunk on one leg. -->
  <compiler angle="radian"/>
  <option timestep="0.01"/>
  <worldbody>
    <geom name="floor" type="plane" size="40 40 1"/>
    <body name="trunk" pos="0 0 0.6">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom name="trunk" type="capsule" size="0.06" fromto="-0.2 0 0 0.2 0 0"/>
      <body name="leg">
        <joint name="hip" axis="0 1 0" range="-0.8 0.8" damping="2" armature="0.2"/>
        <geom name="leg" type="capsule" size="0.05" fromto="0 0 0 0 0 -0.45"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hip" gear="20" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
