"""Names this package's release."""

VERSION = "0.4.0"
