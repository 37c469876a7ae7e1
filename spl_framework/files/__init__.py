"""Reading and writing users' files, within the stated limits and with errors that name the place."""

from spl_framework.files.folders import check_class_folders
from spl_framework.files.images import IMAGE_SUFFIXES, LoadedImage, read_image
from spl_framework.files.streams import list_files, plain_suffix, read_arrays, read_bytes, read_lines
from spl_framework.files.tables import Table, TableRow, csv_text, read_table

__all__ = [
    "IMAGE_SUFFIXES",
    "LoadedImage",
    "Table",
    "TableRow",
    "check_class_folders",
    "csv_text",
    "list_files",
    "plain_suffix",
    "read_arrays",
    "read_bytes",
    "read_image",
    "read_lines",
    "read_table",
]
