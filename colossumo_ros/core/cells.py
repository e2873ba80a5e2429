"""Reads the numbers in a table that a spreadsheet may have saved."""

import math
import re

from colossumo_ros.core.errors import InputError


def number_in(cell: str, where: str) -> float:
    """Takes a decimal point or a decimal comma. Raises InputError, which begins with `where`."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell.strip()):
        raise InputError(f"{where}: {cell} may be thousands or a decimal; use a decimal point")
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: '{cell[:40]}' is not a number")
    return value
