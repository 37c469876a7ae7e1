"""The corpus formats: one module reads and writes each."""
