"""A zip of one JSON document and the `.npy` arrays that it points to."""

import json
import math
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from alphacut._atomic import replacing
from alphacut._errors import InputError
from alphacut._limits import MAX_MODEL_BYTES
from alphacut._state import State
from alphacut._typing import Array

_DOCUMENT = "model.json"
_MAX_DOCUMENT_BYTES = 2**28
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    NotImplementedError,
    RecursionError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


def write_archive(document: State, path: str | os.PathLike[str]) -> None:
    """Write the file whole or not at all. The same document gives the same bytes."""
    arrays: dict[str, Array] = {}

    def as_json(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise InputError(
                f"A model file cannot hold {value!r}; use text or numbers as names."
            )
        if value.dtype.kind not in "biuf":
            return value.tolist()
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = value
        return {"$array": name}

    text = json.dumps(document, default=as_json, indent=1)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def read_archive(path: str | os.PathLike[str], newest: int) -> State:
    """Return the document with its arrays in place, if its version is known."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_sizes(archive, path)
            text = archive.read(_DOCUMENT)
            _check_version(json.loads(text), newest, path)
            unread = set(archive.namelist())

            def with_arrays(entry: State) -> Any:
                if set(entry) != {"$array"}:
                    return entry
                # Reading each array once keeps memory within the checked size.
                unread.remove(entry["$array"])
                return _read_array(archive, entry["$array"])

            return json.loads(text, object_hook=with_arrays)
    except InputError:
        raise
    except _FAULTS as error:
        raise InputError(
            f"{path} is not an alphacut model file, or is truncated or damaged "
            f"({error}). Copy it again, or fit the model again."
        ) from error


def _check_sizes(archive: zipfile.ZipFile, path: object) -> None:
    total = sum(member.file_size for member in archive.infolist())
    for size, limit in (
        (total, MAX_MODEL_BYTES),
        (archive.getinfo(_DOCUMENT).file_size, _MAX_DOCUMENT_BYTES),
    ):
        if size > limit:
            raise InputError(
                f"{path} unpacks to {size / 2**20:,.0f} MiB, past the limit of "
                f"{limit / 2**20:,.0f} MiB for a model file."
            )


def _check_version(document: Any, newest: int, path: object) -> None:
    if document["format"] != "alphacut" or document["format_version"] < 1:
        raise ValueError("unknown format")
    if document["format_version"] > newest:
        raise InputError(
            f"{path} has format version {document['format_version']}, which is newer "
            f"than this alphacut reads ({newest}); upgrade alphacut."
        )


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        # The header alone decides how much NumPy allocates.
        if math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size:
            raise ValueError(f"{name} is shorter than its shape")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
