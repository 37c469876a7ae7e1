"""Sparse and blocked rows, and compiled arithmetic on them."""
