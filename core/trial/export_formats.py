"""The kinds of export, and the files that each can be. Standard library only, as the dialog uses it too."""

from __future__ import annotations

from pathlib import Path

from ..errors import PlotScoreError, listing

EXCEL, FIELD_BOOK, BREEDBASE, STATGEN = "Excel", "Field Book", "Breedbase", "statgenSTA"
# The usual extension comes first. All can be .xlsx, which is what QGIS adds to a bare name.
EXTENSIONS = {
    EXCEL: (".xlsx",),
    FIELD_BOOK: (".csv", ".xlsx"),
    BREEDBASE: (".xlsx", ".csv"),
    STATGEN: (".csv", ".xlsx"),
}


def suited_path(path: Path, format: str, is_temporary: bool = False) -> Path:
    """The file to write. A name that the user chose is never changed, except to add a missing extension."""
    if format not in EXTENSIONS:
        raise PlotScoreError(f"'{format}' is not among the formats (FORMAT), which are {listing(EXTENSIONS)}.")
    suited = EXTENSIONS[format]
    if is_temporary or not path.suffix:
        return path.with_suffix(suited[0])
    if path.suffix.lower() not in suited:
        raise PlotScoreError(f"The {format} export cannot be {path.name}. Its name must end in {' or '.join(suited)}.")
    return path
