"""The laws of solvers, back ends and paces, and the small problems that they are tried on."""
