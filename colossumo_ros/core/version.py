"""Names this package's release."""

VERSION = "0.5.1"
