"""Regressors for intervals, one method a file."""
