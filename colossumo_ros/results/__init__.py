"""The results folder: writing it, summing it up and reading it."""
