"""Plain types and rules that every other part shares."""
