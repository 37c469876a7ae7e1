"""The objective F, and what solvers and back ends supply to minimise it."""
