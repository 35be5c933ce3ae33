"""Reading any CSV, TSV or Excel table as people save it, and writing CSV that Excel opens."""

from noctule.tables.sheets.cells import as_text, parse_number
from noctule.tables.sheets.lines import WORKBOOK_SUFFIXES, read_text
from noctule.tables.sheets.reading import HeaderError, Row, Sheet, read_sheet
from noctule.tables.sheets.writing import write_csv, write_template

__all__ = [
    "WORKBOOK_SUFFIXES",
    "HeaderError",
    "Row",
    "Sheet",
    "as_text",
    "parse_number",
    "read_sheet",
    "read_text",
    "write_csv",
    "write_template",
]
