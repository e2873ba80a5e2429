"""Keeps users' text as text in a CSV file that a spreadsheet opens, and gets it back."""

import re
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
    """Escaped, and quoted where CSV needs it."""
    cell = escape(text)
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


name_field = lru_cache(maxsize=65536)(field)  # for ids, which come again in every row
