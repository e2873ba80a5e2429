"""Defines the plain types that every other part shares, and checks their values."""
