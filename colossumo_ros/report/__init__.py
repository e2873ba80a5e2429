"""Draws a results folder as report.html and figures."""
