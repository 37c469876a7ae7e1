"""Convex back ends."""
