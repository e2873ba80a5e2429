"""What the technologies are built from: link budgets, delivery by load, and users' classes."""
