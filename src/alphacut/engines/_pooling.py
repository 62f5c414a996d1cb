"""How coarse a model must be, if it is to give no training row or value back."""

POOLED_ROWS = 10


def most_cuts(n_rows: int) -> int:
    """Return into how many parts a model may cut a column of so many values."""
    # Tenths of a very small table would leave too few parts to learn from.
    return max(n_rows // POOLED_ROWS, min(n_rows // 3, 24), 3)
