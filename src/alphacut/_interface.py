"""A folder's public names: those in its `__init__.pyi`, loaded on first use."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lazy_loader

# The names below it serve the other folders, and are no promise to users.
_DIVIDER = "# isort: split"


def attach(
    package: str, file: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Give a package's `__getattr__`, `__dir__` and `__all__`."""
    for_users = Path(f"{file}i").read_text("utf-8").partition(_DIVIDER)[0]
    names = sorted(re.findall(r" as (\w+)", for_users))
    return lazy_loader.attach_stub(package, file)[0], names.copy, names
