"""Features from a frozen pretrained encoder."""
