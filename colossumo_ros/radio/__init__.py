"""The simulated radio: who receives each packet, and when."""
