"""Tagged sentences in files."""

from splf_chain.formats.options import ReadingOptions
from splf_chain.formats.reading import read_sentences
from splf_chain.formats.writing import output_formats

__all__ = ["ReadingOptions", "output_formats", "read_sentences"]
