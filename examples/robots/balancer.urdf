<?xml version="1.0"?>
<!-- A 25 cm tower on two geared motors with 8 cm wheels, with its battery on top. It weighs 780 g. -->
<robot name="balancer">
  <link name="body">
    <inertial>
      <origin xyz="0 0 0.13"/>
      <mass value="0.7"/>
      <inertia ixx="6e-3" iyy="5e-3" izz="1.4e-3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0 0.11"/><geometry><box size="0.05 0.14 0.25"/></geometry></collision>
  </link>

  <joint name="left" type="continuous">
    <parent link="body"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.085 0"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.15" velocity="30"/>
  </joint>
  <link name="left_wheel">
    <inertial>
      <mass value="0.04"/>
      <inertia ixx="2.5e-4" iyy="4e-4" izz="2.5e-4" ixy="0" ixz="0" iyz="0"/> <!-- with its gearbox -->
    </inertial>
    <collision><origin rpy="1.5707963 0 0"/><geometry><cylinder radius="0.04" length="0.02"/></geometry></collision>
  </link>

  <joint name="right" type="continuous">
    <parent link="body"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.085 0"/>
    <axis xyz="0 1 0"/>
    <limit effort="0.15" velocity="30"/>
  </joint>
  <link name="right_wheel">
    <inertial>
      <mass value="0.04"/>
      <inertia ixx="2.5e-4" iyy="4e-4" izz="2.5e-4" ixy="0" ixz="0" iyz="0"/> <!-- with its gearbox -->
    </inertial>
    <collision><origin rpy="1.5707963 0 0"/><geometry><cylinder radius="0.04" length="0.02"/></geometry></collision>
  </link>
</robot>
