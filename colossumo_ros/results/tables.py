"""Reads our CSV files into columns, a bounded number of rows at a time."""

import csv
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from colossumo_ros.core.errors import InputError
from colossumo_ros.encoding.payloads import decode_json
from colossumo_ros.results.text import unescape

Column = NDArray[Any]
Table = dict[str, Column]
Kind = Callable[[Iterable[str]], Column]

_CHUNK_ROWS = 20_000
_LONGEST_CELL = 2**30


def numbers(cells: Iterable[str]) -> Column:
    return np.array([float(cell or "nan") for cell in cells])


def counts(cells: Iterable[str]) -> Column:
    return np.fromiter(map(int, cells), np.int64)


def texts(cells: Iterable[str]) -> Column:
    return np.fromiter(map(cache(unescape), cells), object)  # Equal ids then share one string.


def objects(cells: Iterable[str]) -> Column:
    return np.fromiter((decode_json(unescape(cell).encode()) for cell in cells), object)


def chunks(
    file: Path,
    kinds: Mapping[str, Kind],
    others: Kind | None = None,
    cut_short: bool = False,
    absent: Mapping[str, str] = {},
) -> Iterator[Table]:
    """Yields at least one chunk. Columns that `kinds` lacks are read as `others`, or left out.

    A file that may be `cut_short` loses a last line that has no end: 27.78 could read as 2.
    `absent` has the columns that the file may lack, each with the cell that it then reads as.
    """
    csv.field_size_limit(_LONGEST_CELL)
    try:
        with file.open(newline="", encoding="utf-8-sig") as stream:
            lines = (line for line in stream if line[-1] in "\r\n") if cut_short else stream
            rows = filter(any, csv.reader(lines))
            header = list(map(unescape, next(rows, list(kinds) if cut_short else [])))
            lacking = [name for name in kinds if name not in header]
            if missing := set(lacking) - absent.keys():
                raise ValueError(f"it has no column '{min(missing)}' between commas")
            while True:
                chunk = list(itertools.islice(rows, _CHUNK_ROWS))
                if set(map(len, chunk)) - {len(header)}:
                    raise ValueError(f"a row does not have {len(header)} cells")
                columns = list(zip(*chunk, strict=True)) or [()] * len(header)
                columns += [(absent[name],) * len(chunk) for name in lacking]
                yield {
                    name: kind(cells)
                    for name, cells in zip(header + lacking, columns, strict=True)
                    if (kind := kinds.get(name, others))
                }
                if len(chunk) < _CHUNK_ROWS:
                    return
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, csv.Error, msgspec.DecodeError) as error:
        raise InputError(f"{file} has been changed since it was written: {error}") from None


def joined(parts: Iterable[Table]) -> Table:
    parts = list(parts)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def select(table: Table, rows: Any) -> Table:
    return {name: column[rows] for name, column in table.items()}
