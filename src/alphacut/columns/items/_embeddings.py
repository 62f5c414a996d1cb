"""A column of text or images, through a pretrained encoder."""

import hashlib
import logging
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from alphacut._errors import InputError, RowError, counted
from alphacut._progress import progress
from alphacut._state import State, Stored
from alphacut._typing import Floats
from alphacut.columns._cells import coded
from alphacut.columns._hints import Hints
from alphacut.columns.items._cache import Cache, cache_folder
from alphacut.columns.items._encoders import Encoder, embed
from alphacut.columns.items._images import image_bytes

Spread = Callable[..., Iterator[Any]]

_AT_ONCE = {"text": 256, "image": 16}
# Far more than any encoder reads, and tokenising the rest would take seconds.
_LONGEST_TEXT = 50_000
_WORTH_A_NOTE = 100


@dataclass(frozen=True)
class Embeddings:
    """An encoder's vector for each cell, and NaN for a blank one."""

    column: str
    kind: str
    encoder: Encoder
    width: int

    def encode(self, cells: Any, hints: Hints) -> Floats:
        """Return rows × `width`."""
        encoder = self._same_encoder(hints)
        vectors = embedded(encoder, self.column, cells, hints)
        return np.broadcast_to(vectors, (len(vectors), self.width)).copy()

    def _same_encoder(self, hints: Hints) -> Encoder:
        """Find the encoder of the training run, which the user may have moved."""
        trained = self.encoder
        moved = map(Encoder.find, set(hints.encoders) - {trained.name})
        found = next((each for each in moved if each.kind == self.kind), None)
        found = found or Encoder.find(trained.name, trained.revision)
        if found.digest != trained.digest:
            raise InputError(
                f"The model was trained with the encoder {trained.name!r} at revision "
                f"{trained.revision[:12]}, and {found.name!r} is a different one. Name "
                "a copy of the first with --encoder, or fit again."
            )
        return found

    def to_state(self) -> State:
        """Give what a model file holds, which is none of the encoder's weights."""
        return {"block": "embeddings", "width": self.width, **vars(self.encoder)}

    @classmethod
    def from_state(cls, stored: Stored, column: str, kind: str) -> "Embeddings":
        """Rebuild from a model file."""
        encoder = Encoder(*map(stored.text, ("name", "revision", "digest")))
        return cls(column, kind, encoder, stored.integer("width", 1, 2**16))


def embedded(
    encoder: Encoder,
    name: str,
    column: Any,
    hints: Hints,
    spread: Spread | None = None,
) -> Floats:
    """Encode each distinct item that the cache lacks; `spread` maps as on a cluster."""
    cells, kind = coded(column).without(hints.missing_in(name)), encoder.kind
    distinct = cells.distinct.to_pylist()

    def fault(place: int, problem: object) -> RowError:
        return RowError(np.argmax(cells.codes == place), str(problem), name)

    def item(place: int) -> Any:
        if kind == "text":
            return distinct[place][:_LONGEST_TEXT]
        try:
            return image_bytes(hints.folder, distinct[place])
        except ValueError as error:
            raise fault(place, error) from None
        except OSError as error:
            raise fault(place, f"cannot read the file: {error.strerror}.") from None

    keys = [_key(item(place)) for place in range(len(distinct))]
    cache = Cache(encoder.digest, hints.cache)
    known = cache.get(keys)
    new = [*{key: place for place, key in enumerate(keys) if key not in known}.values()]
    # Texts of one length need no padding.
    new.sort(key=lambda place: -len(distinct[place]) * (kind == "text"))
    if len(new) >= _WORTH_A_NOTE and not hints.is_part:
        where = f" They are cached in {cache_folder()}; see --no-cache." * hints.cache
        logging.getLogger("alphacut").warning(
            "Encoding %s of %r with %s.%s",
            *(counted(len(new), kind), name, encoder.name, where),
        )
    under_way: deque[list[int]] = deque()

    def batches() -> Iterator[list[Any]]:
        for start in range(0, len(new), _AT_ONCE[kind]):
            under_way.append(new[start : start + _AT_ONCE[kind]])
            yield list(map(item, under_way[-1]))

    with progress(f"Encoding {kind}s", len(new)) as advance:
        for vectors in (spread or _in_turn)(embed, encoder, batches()):
            places = under_way.popleft()
            if isinstance(vectors, tuple):
                raise fault(places[vectors[0]], vectors[1])
            made = dict(zip((keys[place] for place in places), vectors, strict=True))
            cache.put(made, may_grow=not hints.is_part)
            known |= made
            advance(len(places))
    rows = [known[key] for key in keys]
    blank = np.full(len(rows[0]) if rows else 1, np.nan, np.float32)
    return np.array([*rows, blank])[cells.codes]


def _key(item: str | bytes) -> bytes:
    return hashlib.sha256(item.encode() if isinstance(item, str) else item).digest()


def _in_turn(function: Any, shared: Any, items: Any) -> Iterator[Any]:
    return (function(shared, item) for item in items)
