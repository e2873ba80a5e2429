"""Why bytes from outside cannot be used."""


class BadFrame(ValueError):
    """`reason` is what it is counted under."""

    def __init__(self, detail: str, reason: str = "malformed") -> None:
        super().__init__(detail)
        self.reason = reason


class UnknownFrame(BadFrame):
    """It may be sound, but it is of a type or version that we do not read."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail, "unknown type")
