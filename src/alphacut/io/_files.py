"""Getting at a file's bytes and text: pipes, compression, archives and encodings."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from alphacut._errors import InputError, listed

MAX_LINE_LENGTH = 2**26
_DAMAGE = (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
# Left to choose among all, the detector reads Western text as Central European.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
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
            name = codecs.lookup(stated).name
            return "utf-8-sig" if name == "utf-8" else name
        with self.binary() as stream:
            # Only text beyond ASCII tells encodings apart, and it may come late.
            runs = (stream.read(_SAMPLE_BYTES) for _ in range(_MOST_SAMPLES))
            sample = next((run for run in runs if not run.isascii()), b"")
            # Stop between characters, which in UTF-16 takes an even length.
            sample += stream.readline(_SAMPLE_BYTES)
            sample += stream.read(len(sample) % 2 if b"\0" in sample else 0)
        found = charset_normalizer.from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
        )
        # Its best guess will not do: it takes UTF-8 5±2 for Windows-1252.
        fitting = {name for match in found for name in match.could_be_from_charset}
        name = next((name for name in _ENCODINGS if name in fitting), "utf_8")
        return "utf-8-sig" if name == "utf_8" else name

    def blocks(self, encoding: str, sizes: Iterable[int]) -> Iterator[bytes]:
        """Yield the text as UTF-8, in runs of whole lines of about the given sizes."""
        with self.binary() as stream, self.decoding(encoding):
            if encoding == "utf-8-sig":
                if stream.peek(3).startswith(codecs.BOM_UTF8):
                    stream.read(3)
                chunks: Iterator[bytes] = map(stream.read, sizes)
            else:
                text = io.TextIOWrapper(stream, encoding, newline="")
                chunks = (text.read(size).encode() for size in sizes)
            rest = b""
            filled = itertools.chain(itertools.takewhile(len, chunks), [b""])
            for chunk, following in itertools.pairwise(filled):
                end = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)
                if end := end if following else len(chunk):
                    yield b"".join([rest, memoryview(chunk)[:end]])
                    rest = b""
                rest += chunk[end:]
                if len(rest) > MAX_LINE_LENGTH:
                    limit = f"{MAX_LINE_LENGTH >> 20} MiB"
                    raise InputError(f"{self.name} has a line longer than {limit}.")

    def lines(self, encoding: str) -> Iterator[str]:
        """Yield the lines, with every kind of line end read as one."""
        for block in self.blocks(encoding, itertools.repeat(2**20)):
            yield from self.split(block)

    def split(self, block: bytes) -> list[str]:
        """Give the lines of a block."""
        with self.decoding("utf-8"):
            return io.StringIO(block.decode(), newline=None).readlines()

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
