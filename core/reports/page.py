"""The parts of a report: one page, with no scripts and nothing fetched from elsewhere.

Every function escapes what it is given, unless that is `Html`, which only these functions and the charts should make.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from ..errors import PlotScoreError

_STYLE = """
body { font: 15px/1.5 "Segoe UI", Helvetica, Arial, sans-serif; max-width: 52em; margin: 2em auto; padding: 0 1em;
  color: #222; background: #fff; overflow-wrap: break-word }
.heat, .verdict { -webkit-print-color-adjust: exact; print-color-adjust: exact }
h1 { font-size: 1.6em } h2 { font-size: 1.2em; margin-top: 1.8em } h3 { font-size: 1em }
h2, h3 { page-break-after: avoid }
table { border-collapse: collapse; margin: .8em 0 }
th, td { padding: .25em 1em .25em 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e3e3e3 }
.heat th, .heat td { padding: .3em .7em; text-align: center; border: 1px solid #fff }
.verdict, .caution { padding: .2em 1em; margin: 1em 0; border-left: 5px solid #31688e; background: #eef4f8 }
.caution { border-color: #b35806; background: #fdf3e4 }
.note, figcaption { color: #555; font-size: .9em }
figure { margin: 1em 0 }
figure, tr, .verdict { page-break-inside: avoid }
svg { max-width: 100%; vertical-align: top }
"""


class Html(str):
    """Markup that is safe to show. Adding or formatting it gives plain text again, so use `join`."""


def join(*parts: object) -> Html:
    """The parts one after another. None is left out."""
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts if part is not None))


def tag(name: str, *parts: object, **attributes: object) -> Html:
    """An element. In the names of attributes, `class_` gives class and `font_size` gives font-size."""
    pairs = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(str(one))}"' for key, one in attributes.items())
    return Html(f"<{name}{pairs}>{join(*parts)}</{name}>")


def check_report_name(report: Path | None) -> None:
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise PlotScoreError("The report's name must end in .html.")


def page(title: str, *parts: object) -> str:
    head = join(
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        tag("title", title),
        tag("style", Html(_STYLE)),
    )
    return f"<!doctype html>\n{tag('html', tag('head', head), tag('body', tag('h1', title), *parts), lang='en')}\n"


def section(title: str, *parts: object) -> Html:
    """A heading and its parts, or nothing if they are all empty."""
    return join(Html("\n"), tag("h2", title), *parts) if any(parts) else Html()


def paragraph(*parts: object) -> Html:
    return tag("p", *parts)


def note(*parts: object) -> Html:
    return tag("p", *parts, class_="note")


def bold(*parts: object) -> Html:
    return tag("b", *parts)


def verdict(headline: str, *points: object) -> Html:
    """The box that opens a report. Empty points are left out."""
    return tag("div", paragraph(bold(headline)), *(paragraph(one) for one in points if one), class_="verdict")


def caution(*parts: object) -> Html:
    return tag("div", paragraph(*parts), class_="caution")


def figure(chart: Html, *caption: object) -> Html:
    return tag("figure", chart, tag("figcaption", *caption))


def table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    """Floats are shown by `number`. Without headings there is no heading row."""
    head = tag("thead", tag("tr", *(tag("th", one) for one in headings))) if headings else None
    cells = ([tag("td", number(one) if isinstance(one, float) else one) for one in row] for row in rows)
    return tag("table", head, *(tag("tr", *row) for row in cells))


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with every digit of the whole part. A dash stands for unknown."""
    if not math.isfinite(value):
        return "\N{EN DASH}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{value:z.{digits}g}"


def decimal(value: float) -> str:
    return f"{value:z.2f}" if abs(value) < 10 else number(value)


def percent(share: float) -> str:
    return f"{share:.0%}" if math.isfinite(share) else number(share)
