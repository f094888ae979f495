"""What the Field Book app exports after a field has been imported and scored."""

import csv

DETAILS = ["trait", "value", "timestamp", "person", "location", "number"]


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def app_export(field, path, trait, scores, layout="database"):
    """`scores` has a list for each plot id. The table layout keeps only the first."""
    plots = read_csv(field)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow([*plots[0], *(DETAILS if layout == "database" else [trait])])
        for plot in plots:
            own = scores.get(next(iter(plot.values())), [])
            if layout == "table":
                writer.writerow([*plot.values(), own[0] if own else ""])
                continue
            for number, score in enumerate(own, 1):
                writer.writerow([*plot.values(), trait, score, f"2026-06-24 10:0{number}:00.000+02:00", "", "", number])
    return path
