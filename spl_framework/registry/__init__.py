"""Finding and making plugins, and saying which one failed."""
