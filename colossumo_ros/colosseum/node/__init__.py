"""What runs on a testbed node. It needs neither SUMO nor ROS."""
