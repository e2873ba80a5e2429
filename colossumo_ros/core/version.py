"""This package's release."""

VERSION = "0.2.0"
