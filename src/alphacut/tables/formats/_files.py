"""Getting at a file's bytes and text: pipes, compression, archives and encodings."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from bs4.dammit import UnicodeDammit

from alphacut._errors import InputError, listed

MAX_LINE_LENGTH = 2**26
_DAMAGE = (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_SAMPLE_BYTES, _MOST_SAMPLES = 2**20, 64
# A pipe has no extension, so its first bytes stand in.
_SIGNATURES = {
    b"\x1f\x8b": ".csv.gz",
    b"PAR1": ".parquet",
    b"PK\x03\x04": ".xlsx",
    b'{"': ".json",
    b"[{": ".json",
}


def _open_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path} holds {listed(names)}; unpack it and name one.")
        if archive.getinfo(names[0]).flag_bits & 1:
            raise InputError(f"{path} is encrypted; unpack it first.")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_member,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), "zstd")),
}


@dataclass(frozen=True)
class File:
    """A file on disk, and what to call it in messages."""

    path: Path
    name: str

    @property
    def format(self) -> str:
        """The extension below any compression's."""
        path = Path(self.path.name.lower())
        return (path.with_suffix("") if path.suffix in _OPENERS else path).suffix

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader]:
        """Open the uncompressed bytes."""
        opener = _OPENERS.get(self.path.suffix.lower(), lambda path: path.open("rb"))
        try:
            with opener(self.path) as stream:
                yield stream
        except _DAMAGE as error:
            # The system's own errors, unlike the decompressors', have a number.
            if getattr(error, "errno", None):
                raise
            raise InputError(f"{self.name} is damaged or cut short: {error}.") from None

    def encoding(self, stated: str | None) -> str:
        """Return the stated encoding, or else the detected one."""
        if stated:
            try:
                b"abcd".decode(stated, "ignore")
            except LookupError:
                raise InputError(
                    f"--encoding {stated!r} is unknown; try cp1250 or shift_jis."
                ) from None
            return codecs.lookup(stated).name
        with self.binary() as stream:
            # Only text beyond ASCII tells encodings apart, and it may come late.
            runs = (stream.read(_SAMPLE_BYTES) for _ in range(_MOST_SAMPLES))
            sample = next((run for run in runs if not run.isascii()), b"")
            # Stop between characters, which in UTF-16 takes an even length.
            sample += stream.readline(_SAMPLE_BYTES)
            sample += stream.read(len(sample) % 2 if b"\0" in sample else 0)
        # Latin-1 takes any bytes, so here it stands for none, without a logged warning.
        tried = ["utf-8", "windows-1252", "latin-1"]
        found = UnicodeDammit(sample or b" ", user_encodings=tried).original_encoding
        # UTF-16's own codec reads the byte-order mark.
        return re.sub("(?<=16)[bl]e", "", found or "utf-8").replace("latin-1", "utf-8")

    def blocks(
        self, encoding: str, sizes: Iterator[int], longest: int = MAX_LINE_LENGTH
    ) -> Iterator[bytes]:
        """Yield the text as UTF-8 with one kind of line end, in runs of whole lines."""
        with self.binary() as stream, self.decoding(encoding):
            if encoding != "utf-8":
                recoded = pa.transcoding_input_stream(
                    pa.PythonFile(stream, "r"), encoding, "utf-8"
                )
                stream = io.BufferedReader(recoded)
            while start := stream.read(next(sizes)):
                if len(end := stream.readline(longest)) == longest:
                    limit = f"{longest >> 20:,} MiB"
                    raise InputError(f"{self.name} has a line longer than {limit}.")
                block = (start + end).removeprefix(codecs.BOM_UTF8)
                if not block.isascii():
                    block.decode()
                if b"\r" in block:
                    block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                yield block if block.endswith(b"\n") else block + b"\n"

    def lines(self, encoding: str, longest: int = MAX_LINE_LENGTH) -> Iterator[str]:
        """Yield the lines."""
        for block in self.blocks(encoding, itertools.repeat(2**20), longest):
            yield from io.StringIO(block.decode(), newline="\n")

    @contextmanager
    def decoding(self, encoding: str) -> Iterator[None]:
        """Turn the block's failure to decode into a message with the remedy."""
        try:
            yield
        except UnicodeError as error:
            near = ""
            if isinstance(error, UnicodeDecodeError):
                start = max(error.start - 20, 0)
                near = f" near {bytes(error.object[start : error.end + 10])!r}"
            raise InputError(
                f"{self.name} is not {encoding} text{near}. Name its encoding, as in "
                "--encoding cp1252, or save it as UTF-8."
            ) from None


@contextmanager
def on_disk(given: Any) -> Iterator[File]:
    """Yield a file that can be read twice; a pipe is copied to a temporary one."""
    is_stream = hasattr(given, "read") or given == "-"
    if not is_stream and (Path(given).is_file() or not Path(given).exists()):
        Path(given).stat()
        yield File(Path(given), str(given))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        with path.open("w+b") as copy:
            if not is_stream:
                with Path(given).open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
            elif isinstance(given, io.TextIOBase):
                shutil.copyfileobj(given, codecs.getwriter("utf-8")(copy))
            else:
                shutil.copyfileobj(sys.stdin.buffer if given == "-" else given, copy)
            copy.seek(0)
            start = b"".join(copy.read(64).split())
        suffix = next((s for b, s in _SIGNATURES.items() if start.startswith(b)), "")
        name = "Standard input" if given == "-" else "The input"
        yield File(path.rename(f"{path}{suffix}"), name)
