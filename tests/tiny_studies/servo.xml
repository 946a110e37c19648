<mujoco>
  <!-- A servo with a range that is not symmetric, a stated inertia, a tendon and a contact pair. -->
  <compiler angle="radian"/>
  <option timestep="0.01"/>
  <worldbody>
    <geom name="floor" type="plane" size="40 40 1"/>
    <body name="trunk" pos="0 0 0.6">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1"/>
      <joint name="pitch" axis="0 1 0"/>
      <geom name="trunk" type="box" size="0.2 0.05 0.05"/>
      <site name="front" pos="0.2 0 0"/>
      <body name="leg">
        <joint name="hip" axis="0 1 0" range="-0.8 0.8" damping="2" armature="0.2"/>
        <inertial pos="0 0 -0.2" mass="1.5" diaginertia="0.02 0.02 0.003"/>
        <geom name="leg" type="capsule" size="0.05" fromto="0 0 0 0 0 -0.45"/>
        <site name="knee" pos="0 0 -0.3"/>
      </body>
    </body>
  </worldbody>
  <contact>
    <pair geom1="floor" geom2="leg" friction="0.7 0.7 0.01 0.01 0.01"/>
  </contact>
  <tendon>
    <spatial stiffness="20"><site site="front"/><site site="knee"/></spatial>
  </tendon>
  <actuator>
    <position joint="hip" kp="40" ctrlrange="-0.2 0.7"/>
  </actuator>
</mujoco>
