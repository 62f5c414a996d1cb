"""The blocks of features that each kind of item gives."""

from typing import Any

import pandas as pd

from alphacut._errors import InputError
from alphacut._state import Stored
from alphacut.columns._hints import Hints
from alphacut.columns.items._embeddings import Embeddings, Spread, embedded
from alphacut.columns.items._encoders import DEFAULT_IMAGE_ENCODER, Encoder
from alphacut.columns.items._ngrams import Ngrams
from alphacut.columns.items._vectors import Vectors, read_vectors

Block = Ngrams | Embeddings | Vectors

_BLOCKS: dict[str, dict[str, Any]] = {
    "text": {"ngrams": Ngrams, "embeddings": Embeddings},
    "image": {"embeddings": Embeddings},
    "vector": {"vectors": Vectors},
}
ITEM_KINDS = tuple(_BLOCKS)


def fit_blocks(items: dict[str, tuple[str, Any]], hints: Hints) -> list[Block]:
    """Give the blocks of some columns, each of which comes with its kind."""
    encoders = _encoders({kind for kind, _ in items.values()}, hints)
    blocks: list[Block] = []
    for name, (kind, cells) in items.items():
        if kind == "text":
            blocks.append(Ngrams.fit(name, cells))
        if kind == "vector":
            blocks.append(Vectors(name, read_vectors(name, cells).shape[1]))
        if encoder := encoders.get(kind):
            width = embedded(encoder, name, cells, hints).shape[1]
            blocks.append(Embeddings(name, kind, encoder, width))
    return blocks


def read_block(stored: Stored, column: str, kind: str) -> Block:
    """Rebuild one of a column's blocks from a model file."""
    block = _BLOCKS[kind][stored.text("block", list(_BLOCKS[kind]))]
    return block.from_state(stored, column, kind)


def encode_ahead(features: pd.DataFrame, spread: Spread | None = None) -> None:
    """Fill the cache for a table's features, so that no fit or fold has to."""
    hints = Hints.of(features)
    kinds = dict.fromkeys(hints.text, "text") | dict.fromkeys(hints.image, "image")
    encoders = _encoders(set(kinds.values()), hints)
    for name, kind in kinds.items():
        if kind in encoders and name in features:
            embedded(encoders[kind], name, features[name], hints, spread)


def _encoders(kinds: set[str], hints: Hints) -> dict[str, Encoder]:
    """Give each kind of column its encoder. A model's files tell which it takes."""
    found: dict[str, Encoder] = {}
    for name in hints.encoders:
        encoder = Encoder.find(name)
        if (kind := encoder.kind) not in kinds:
            raise InputError(
                f"The encoder {name!r} takes a column named by --{kind}, and there is "
                "none. Name one, or choose another --encoder."
            )
        if found.setdefault(kind, encoder) != encoder:
            raise InputError(f"--encoder names two for --{kind}; choose one.")
    if "image" in kinds and "image" not in found:
        found["image"] = Encoder.find(DEFAULT_IMAGE_ENCODER)
    return found
