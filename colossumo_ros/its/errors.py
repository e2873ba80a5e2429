"""The errors for frames that cannot be read or written."""


class BadFrame(ValueError):
    """A frame cannot be used. `reason` is its key in the summary's count of dropped messages."""

    def __init__(self, detail: str, reason: str = "malformed") -> None:
        super().__init__(detail)
        self.reason = reason


class UnknownFrame(BadFrame):
    """A frame may be sound, but is of a type or a version that we do not read."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail, "unknown type")
