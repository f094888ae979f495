"""The columns of the table of lines, in order, with their kinds. Both QGIS and the worker read this."""

LINE_COLUMNS = {
    "genotype": "text",
    "trait": "text",
    "trial": "text",
    "date": "date",
    "rank": "integer",
    "blue": "number",
    "blue_se": "number",
    "blup": "number",
    "h2": "number",
    "vs_checks": "number",
    "vs_checks_se": "number",
    "check": "integer",
    "plots": "integer",
    "raw_mean": "number",
    "better": "text",
    "source": "text",
    "flag": "text",
}
