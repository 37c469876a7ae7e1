"""Sizes past which input is refused at once, rather than left to exhaust the machine."""

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_LINE_CHARACTERS = 32 * 2**20
MAX_LINES = 25_000_000
MAX_EMPTY_LINES = 2_000_000  # In a row. A spreadsheet may save all of its 1,048,576.
MAX_COLUMNS = 2**20
MAX_IMAGE_PIXELS = 120_000_000
MAX_MODEL_BYTES = 2 * 2**30
MAX_FEATURES = 2**26
MAX_LISTED_PAIRS = 100_000
