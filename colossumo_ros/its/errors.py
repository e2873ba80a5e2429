"""The errors for frames that cannot be read or written."""


class BadFrame(ValueError):
    """A frame cannot be used. `reason` is its key in the summary's count of dropped messages."""

    reason = "malformed"


class UnknownFrame(BadFrame):
    """A frame may be sound, but is of a type or a version that we do not read."""

    reason = "unknown type"
