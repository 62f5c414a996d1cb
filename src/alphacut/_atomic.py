"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    given = Path(path)
    if given.exists() and not given.is_file():
        # Renaming over a device or a pipe would destroy it.
        yield given
        return
    target = given.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".part-") as folder:
            scratch = Path(folder, given.name)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        if error.errno and ".part-" in str(error.filename or ".part-"):
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise
