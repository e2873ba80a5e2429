"""Names this package's release."""

VERSION = "0.3.0"
