"""Outer loops."""
