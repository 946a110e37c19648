<?xml version="1.0"?>
<robot xmlns="https://example.org/urdf" name="pendulum">
  <link name="base"><visual><geometry><mesh filename="package://a/absent.stl"/></geometry></visual></link>
  <joint name="weld" type="fixed"><parent link="world"/><child link="base"/></joint>
  <link name="arm"><inertial><origin xyz="0 0 -0.3"/><mass value="0.5"/>
    <inertia ixx="0.004" iyy="0.004" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="hinge" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
    <limit effort="0.5" lower="-3.1416" upper="3.1416" velocity="5"/></joint>
</robot>
