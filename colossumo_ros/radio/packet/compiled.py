"""Has Numba compile the inner loops, once, and keep them on disk.

Numba notices an edit only to a function's own file. So a compiled function must not call one in
another file, nor read a constant from there.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from colossumo_ros.system.cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compiles a function that Python calls."""
    compile_and_keep = numba.njit(cache=True, error_model="numpy")
    try:
        return cast(F, compile_and_keep(function))
    except RuntimeError:  # Numba can write neither beside the source nor in the home folder
        settings: Any = numba.config
        usual, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder() / "numba")
        try:
            return cast(F, compile_and_keep(function))
        finally:
            settings.CACHE_DIR = usual  # the caller may use Numba too


def helper(function: F) -> F:
    """Compiles a function that only compiled code calls, and that makes no array.

    It counts no references, which would cost more than its work.
    """
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, numba.njit(error_model="numpy", **options)(function))
