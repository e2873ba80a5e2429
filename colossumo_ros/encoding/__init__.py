"""Turns what applications send into bytes, and back."""
