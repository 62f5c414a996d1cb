"""Numerical cores that know arrays only."""
