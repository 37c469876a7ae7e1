"""Finding mentions in raw text, and linking those that were found."""
