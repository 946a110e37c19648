<!-- A cart for Swimmer-v5's reward: forward speed minus the cost of the controls.
     At full throttle, the wheel adds 1 m/s and the jet 2 m/s. -->
<mujoco model="two-motors">
  <option timestep="0.025"/>
  <worldbody>
    <body name="cart">
      <joint name="forward" type="slide" axis="1 0 0" damping="10"/>
      <joint name="sideways" type="slide" axis="0 1 0" damping="10"/>
      <geom name="cart" type="box" size="0.2 0.1 0.05" mass="1"/>
      <site name="nozzle"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="wheel" joint="forward" gear="10" ctrlrange="-1 1"/>
    <motor name="jet" site="nozzle" gear="20 0 0 0 0 0" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
