"""Label rankers, one method a file."""
