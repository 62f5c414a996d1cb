"""Text as TF-IDF of hashed word and character n-grams, in any language."""

import itertools
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from alphacut._state import State, Stored
from alphacut._threads import ahead
from alphacut._typing import Floats, Ints
from alphacut.columns._cells import Text, as_text, coded
from alphacut.columns._hints import Hints

_MOST_COLUMNS = 200_000
_SAMPLE = 20_000
# A text that so many rows repeat is no one's own.
_STOCK_PHRASE = 3
_BYTES_AT_ONCE = 2**19
# Japanese and Chinese have no spaces, so each of their characters is a word.
_UNSPACED = [(0x3040, 0x30FF), (0x3400, 0x9FFF), (0x20000, 0x3FFFF)]
# Phones and word processors curl what was typed.
_TYPED = {"[\u2018\u2019]": "'", "[\u201c\u201d]": '"', "[\u2010-\u2014]": "-"}
_WORD = r"[^\p{L}\p{M}\p{N}]+"


@dataclass(frozen=True)
class Ngrams:
    """The buckets that several training texts filled, and their weights."""

    column: str
    buckets: Ints
    idf: Floats

    @property
    def width(self) -> int:
        return len(self.buckets)

    @classmethod
    def fit(cls, name: str, cells: Any) -> "Ngrams":
        """Count the texts in each bucket. One text's own would give that text away."""
        from alphacut.columns.items._ngram_kernels import N_BUCKETS

        distinct, codes = coded(cells)
        some = slice(None, None, len(distinct) // _SAMPLE + 1)
        texts, n_rows = distinct[some], np.bincount(codes[codes >= 0])[some]
        every = cls(name, np.arange(N_BUCKETS), np.ones(N_BUCKETS, np.float32))
        filled = every._weighed(texts)
        counts = np.bincount(filled.indices, minlength=N_BUCKETS)
        is_shared = counts > 1
        is_shared[filled[np.flatnonzero(n_rows >= _STOCK_PHRASE)].indices] = True
        shared = np.flatnonzero(is_shared)
        commonest = np.argsort(-counts[shared], kind="stable")[:_MOST_COLUMNS]
        buckets = np.sort(shared[commonest]) if len(shared) else np.zeros(1, np.int64)
        idf = 1 + np.log((1 + len(texts)) / (1 + counts[buckets]))
        return cls(name, buckets, idf.astype(np.float32))

    def encode(self, cells: Any, hints: Hints) -> Any:
        """Return a CSR matrix whose rows have a length of 1, or 0 if they are blank."""
        return self._weighed(as_text(cells).fill_null(""))

    @cached_property
    def _column_of(self) -> Ints:
        from alphacut.columns.items._ngram_kernels import N_BUCKETS

        column_of = np.full(N_BUCKETS, -1, np.int32)
        column_of[self.buckets] = np.arange(self.width)
        return column_of

    def _weighed(self, texts: Text) -> Any:
        ends = np.append(0, pc.binary_length(texts).to_numpy().cumsum())
        cuts = np.searchsorted(ends, np.arange(0, ends[-1], _BYTES_AT_ONCE))
        spans = itertools.pairwise(np.unique([0, *cuts, len(texts)]))
        pieces = [texts[start:stop] for start, stop in spans]
        parts = list(ahead(self._weighed_piece, pieces, pa.cpu_count()))
        none = sparse.csr_array((0, self.width), dtype=np.float32)
        return (
            parts[0] if len(parts) == 1 else sparse.vstack([none, *parts], format="csr")
        )

    def _weighed_piece(self, texts: Text) -> Any:
        from alphacut.columns.items import _ngram_kernels as kernels

        texts = _folded(texts)
        points = np.frombuffer("".join(texts.to_pylist()).encode("utf-32-le"), np.int32)
        room = kernels.MOST_A_CHARACTER * len(points)
        data, indices = np.empty(room, np.float32), np.empty(room, np.int32)
        sizes = np.zeros(len(texts) + 1, np.int32)
        filled = kernels.weigh_ngrams(
            points,
            np.append(0, pc.utf8_length(texts).to_numpy().cumsum()),
            _roles(points),
            self._column_of,
            self.idf,
            int(np.searchsorted(self.buckets, kernels.N_BUCKETS // 2)),
            sizes[1:],
            indices,
            data,
        )
        rows = data[:filled], indices[:filled], sizes.cumsum(dtype=np.int32)
        return sparse.csr_array(rows, (len(texts), self.width))

    def to_state(self) -> State:
        """Give what a model file holds, which is no word."""
        return {"block": "ngrams", "buckets": self.buckets, "idf": self.idf}

    @classmethod
    def from_state(cls, stored: Stored, column: str, kind: str) -> "Ngrams":
        """Rebuild from a model file."""
        from alphacut.columns.items._ngram_kernels import N_BUCKETS

        buckets = stored.array("buckets", np.int64, (None,), low=0, high=N_BUCKETS - 1)
        stored.require(
            len(buckets) and (np.diff(buckets) > 0).all(), "has buckets out of order"
        )
        idf = stored.array("idf", np.float32, buckets.shape, low=1, high=100)
        return cls(column, buckets, idf)


def _folded(texts: Text) -> Text:
    # Normalising is slow, and leaves ASCII as it is.
    is_wide = pc.invert(pc.string_is_ascii(texts))
    normal = pc.utf8_normalize(texts.filter(is_wide), "NFKC")
    for typeset, typed in _TYPED.items():
        normal = pc.replace_substring_regex(normal, typeset, typed)
    return pc.utf8_lower(pc.replace_with_mask(texts, is_wide, normal))


def _roles(points: Ints) -> Ints:
    """Tell of each code point that occurs whether it is a space, letter or symbol."""
    from alphacut.columns.items._ngram_kernels import LETTER, SPACE, SYMBOL

    roles = np.zeros(points.max(initial=0) + 1, np.uint8)
    roles[points] = 1
    for point in np.flatnonzero(roles).tolist():
        is_letter = unicodedata.category(chr(point))[0] in "LMN"
        is_alone = not is_letter or any(a <= point <= b for a, b in _UNSPACED)
        roles[point] = SPACE if chr(point).isspace() else SYMBOL if is_alone else LETTER
    return roles


def common_words(cells: Any, most: int) -> list[tuple[str, int]]:
    """Give the words that the most distinct texts hold, each with their number."""
    texts = coded(cells).distinct
    texts = pc.utf8_lower(texts[:: len(texts) // _SAMPLE + 1])
    texts = pc.replace_substring_regex(texts, r"(\p{Han})", r" \1 ")
    split = pc.split_pattern_regex(texts, _WORD).to_pylist()
    counts = Counter(word for words in split for word in dict.fromkeys(words) if word)
    return counts.most_common(most)
