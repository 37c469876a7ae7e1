"""The layouts in which photos come with their classes and true boxes."""
