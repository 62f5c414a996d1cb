"""Writing a file whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise the system's error now, if a file could not be written later."""
    with _scratch(Path(path)):
        pass


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    given = Path(path)
    with _scratch(given) as scratch:
        yield scratch
        if scratch != given:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if (target := given.resolve()).exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)


@contextmanager
def _scratch(given: Path) -> Iterator[Path]:
    if given.exists() and not given.is_file():
        # Renaming over a device or a pipe would destroy it.
        yield given
        return
    # Renaming would get past the file's own protection, as an administrator can.
    if given.exists() and not (
        given.stat().st_mode & 0o222 and os.access(given, os.W_OK)
    ):
        raise PermissionError(errno.EACCES, "The file is write-protected", str(given))
    try:
        parent = given.resolve().parent
        with tempfile.TemporaryDirectory(dir=parent, prefix=".part-") as folder:
            yield Path(folder, given.name)
    except OSError as error:
        if error.errno and ".part-" in str(error.filename or ".part-"):
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise
