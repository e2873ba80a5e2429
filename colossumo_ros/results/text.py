"""Writes numbers for people, and keeps users' text as text in a spreadsheet's CSV file."""

import re
from collections.abc import Iterable
from functools import lru_cache

# A spreadsheet runs =1+1, and turns 007, 1.10 and 1e3 into other numbers. A word, a JSON object
# and a plain whole number are safe.
_SAFE = re.compile(r"[^\W\d]|\{|(0|[1-9][0-9]{0,10})?\Z")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def escape(text: str) -> str:
    return text if _SAFE.match(text) else f"'{text}"


def unescape(cell: str) -> str:
    return cell.removeprefix("'")


def field(text: str) -> str:
    """Escapes a text, and quotes it where CSV needs that."""
    cell = escape(text)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


name_field = lru_cache(maxsize=65536)(field)  # The same ids come again in row after row.


def csv_line(row: Iterable[object]) -> str:
    cells = ("" if c is None else field(c) if isinstance(c, str) else str(c) for c in row)
    return ",".join(cells) + "\n"


def shown(value: float) -> str:
    """Formats a number to four significant digits, with no exponent for a large one."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
