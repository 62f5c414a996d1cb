"""Stated limits, set well above real use. Past them comes a quick refusal."""

from alphacut._errors import InputError

MAX_CLASSES = 10_000
MAX_CELL_LENGTH = 1_000_000
MAX_LABEL_CELLS = 1_000_000_000
MAX_DENSE_CELLS = 1_000_000_000
MAX_MODEL_BYTES = 16 * 2**30
# Squares of such numbers, weighted and summed, stay far from overflowing.
MAX_MAGNITUDE = 1e50
MAX_WEIGHT = 1e20


def check_size(method: str, size: float, limit: float, unit: str, instead: str) -> None:
    """Refuse work too large for a method before it starts, naming one that copes."""
    if size > limit:
        raise InputError(
            f"{method} handles at most {limit:,.0f} {unit}, and this is {size:,.0f}. "
            f"Use {instead}."
        )
