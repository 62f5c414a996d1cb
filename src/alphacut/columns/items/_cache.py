"""Embeddings that have been computed, by their item's content."""

import functools
import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np
import platformdirs

from alphacut._typing import Floats

_Found = TypeVar("_Found")
_logger = logging.getLogger("alphacut")
_KEYS_AT_ONCE = 500


def cache_folder() -> Path:
    """Give the folder that holds a file for each encoder."""
    stated = os.environ.get("ALPHACUT_CACHE")
    return Path(stated or platformdirs.user_cache_dir("alphacut")) / "embeddings"


class Cache:
    """One encoder's vectors: in its file, or without one in this process's memory."""

    def __init__(self, digest: str, on_disk: bool) -> None:
        self._path = cache_folder() / f"{digest[:32]}.sqlite" if on_disk else None
        self._memory = _memory(digest)

    def get(self, keys: list[bytes]) -> dict[bytes, Floats]:
        """Give the vectors that are known and undamaged."""

        def select(store: sqlite3.Connection) -> list[tuple[bytes, bytes, int]]:
            found = []
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                marks = ",".join("?" * len(some))
                found += store.execute(
                    f"SELECT * FROM vectors WHERE key IN ({marks})", some
                ).fetchall()
            return found

        return {key: self._memory[key] for key in keys if key in self._memory} | {
            key: np.frombuffer(data, np.float32)
            for key, data, checksum in self._run(select) or ()
            if isinstance(data, bytes) and zlib.crc32(key + data) == checksum
        }

    def put(self, vectors: Mapping[bytes, Floats], may_grow: bool) -> None:
        """Keep vectors. Memory stands in for the file, if it `may_grow`."""
        rows = [
            (key, data := vector.tobytes(), zlib.crc32(key + data))
            for key, vector in vectors.items()
        ]
        insert = "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)"
        if not self._run(lambda store: store.executemany(insert, rows)) and may_grow:
            self._memory.update(vectors)

    def _run(self, work: Callable[[sqlite3.Connection], _Found]) -> _Found | None:
        if (path := self._path) is None:
            return None
        try:
            try:
                return _in_file(path, work)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_FULL")):
                    raise
                _logger.warning("The cache %s is damaged, and is rebuilt.", path)
                path.unlink()
                return _in_file(path, work)
        except (OSError, sqlite3.Error) as error:
            _logger.warning("Going on without the cache %s: %s.", path, error)
            self._path = None
            return None


@functools.cache
def _memory(digest: str) -> dict[bytes, Floats]:
    return {}


def _in_file(path: Path, work: Callable[[sqlite3.Connection], _Found]) -> _Found:
    # An embedding can give much of its item back, so no other user may read one.
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    if not path.exists():
        path.touch(0o600)
    with closing(sqlite3.connect(path, timeout=60)) as store, store:
        store.execute(
            "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, data, checksum)"
        )
        return work(store)
