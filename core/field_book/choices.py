"""Choices that both the dialog and the job know, and the titles by which messages point to the dialog."""

AUTOMATIC = "Automatic"
BY_ID, BY_POSITION = "Id", "Row and column"
MATCHES = (AUTOMATIC, BY_ID, BY_POSITION)

NORTH_UP = "North at the top"
# For each way to read a field map: whether rows count up from its last line, and columns from its last cell.
# QGIS refuses a choice with a comma in it.
MAP_STARTS = {
    "Row 1 column 1 at top left": (False, False),
    "Row 1 column 1 at top right": (False, True),
    "Row 1 column 1 at bottom left": (True, False),
    "Row 1 column 1 at bottom right": (True, True),
}
MAP_LAYOUTS = (AUTOMATIC, *MAP_STARTS, NORTH_UP)
DEFAULT_MAP_LAYOUT = MAP_LAYOUTS[0]

DECIMAL_MARKS = {AUTOMATIC: "", "Point": ".", "Comma": ","}

LEAVE_EMPTY, FIRST, LATEST, MEAN = "Leave empty", "First", "Latest", "Mean"
REPEAT_RULES = (LEAVE_EMPTY, FIRST, LATEST, MEAN)

UNMATCHED = "not in the field book"  # a flag, which a later round of scores may lift

TITLES = {
    "FIELD_BOOK": "Field book",
    "FIELD_MAP": "Field map",
    "MAP_LAYOUT": "How the field map is drawn",
    "MATCH_BY": "Match by",
    "REPEATS": "Where repeated scores differ",
    "ID": "Id column of the plots",
    "ROW": "Row column of the plots",
    "COL": "Column-number column of the plots",
    "BOOK_ID": "Id column of the field book",
    "BOOK_ROW": "Row column of the field book",
    "BOOK_COL": "Column-number column of the field book",
    "SHEET": "Sheet of the field book",
    "MAP_SHEET": "Sheet of the field map",
    "DECIMAL_MARK": "Decimal mark",
}


def setting(name: str) -> str:
    """A parameter as a message names it, for users of the dialog and of scripts."""
    return f"'{TITLES[name]}' ({name})"
