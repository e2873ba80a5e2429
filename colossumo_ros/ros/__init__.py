"""ROS 2 nodes: thin adapters around the simulation and the vehicle host."""
