"""The columns of a report's tables: which key each reads, and how its figure is written."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evenhand.auditing.finding import ratio_text
from evenhand.measures.meanings import MEANINGS

Record = Mapping[str, Any]
UNDEFINED = "n/a"
_HIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: object) -> str:
    """Text with its control characters spelt out, so that a name cannot move a cursor or reverse a line."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], str(text))


class Style(NamedTuple):
    """How a value is written. A style with a workbook number format is a figure; one without is words."""

    write: Callable[[Any], str]
    number_format: str | None = None
    between: str = "–"  #: what joins the ends of an interval

    def text(self, value: Any) -> str:
        return UNDEFINED if value is None else self.write(value)


def _signed(value: float, digits: int) -> str:
    return f"{value:+,.{digits}f}" if round(value, digits) else f"{0:.{digits}f}"


TEXT = Style(str)
VERDICT = Style(lambda verdict: verdict)
YES_NO = Style(lambda value: "yes" if value else "no")
COUNT = Style("{:,.0f}".format, "#,##0")
PERCENT = Style("{:.1%}".format, "0.0%")
CHANCE = Style(lambda value: ">99%" if value > 0.99 else "<1%" if value < 0.01 else f"{value:.0%}", "0%")
TENTHS = Style("{:z,.1f}".format, "#,##0.0", " to ")
DECIMAL = Style("{:z,.2f}".format, "0.00", " to ")
FINE = Style("{:z,.3f}".format, "0.000", " to ")
SIGNED = Style(lambda value: _signed(value, 2), "+0.00;-0.00;0.00", " to ")
POINTS = Style(lambda value: _signed(100 * value, 1), "+0.0%;-0.0%;0.0%", " to ")  #: a gap between rates
P_VALUE = Style(lambda value: "<0.0001" if value < 1e-4 else f"{value:.4f}", "0.0000")
NUMBER = Style(lambda value: f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.4g}", "General", " to ")


def ratio_style(target: float) -> Style:
    """For ratios, which must never be rounded up to the target."""
    return Style(lambda value: ratio_text(value, target), "0.0000")


class Cell(NamedTuple):
    text: str
    aside: str = ""  #: an interval or a remark, set smaller or in brackets
    verdict: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


@dataclass(frozen=True)
class Column:
    """Shows ``record[key]``, with ``record[key + "_ci"]`` or ``record[key + "_note"]`` beside it.

    None is shown as undefined, and a key that the record lacks as an empty cell.
    """

    header: str
    key: str
    style: Style = TEXT
    interval: bool = True
    terminal: bool = True  #: False leaves the column out of the terminal's shorter view

    @property
    def numeric(self) -> bool:
        return self.style.number_format is not None

    @property
    def wordy(self) -> bool:
        return self.style is TEXT

    def ends(self, record: Record) -> Sequence[float | None] | None:
        """The interval, unless it has no width, as when a group is compared with itself."""
        ends = record.get(f"{self.key}_ci") if self.interval else None
        return ends if ends and ends[0] != ends[1] else None

    def remark(self, record: Record) -> str:
        return visible(record.get(f"{self.key}_note", ""))

    def cell(self, record: Record) -> Cell:
        value = record.get(self.key)
        if value is None:
            return Cell(UNDEFINED if self.key in record else "")
        text = visible(self.style.write(value))
        if not (ends := self.ends(record)):
            return Cell(text, self.remark(record), text if self.style is VERDICT else "")
        low, high = (
            endless if end is None else self.style.write(end).rstrip("%")
            for end, endless in zip(ends, ("-inf", "inf"), strict=True)
        )
        return Cell(text, f"{low}{self.style.between}{high}")


_HEADERS = {"name": "Group", "n": "People", "chance": "Chance target holds"}
_STYLES = {
    **dict.fromkeys(["name", "method", "remark", "stratum"], TEXT),
    **dict.fromkeys(["n", "selected", "clusters"], COUNT),
    **dict.fromkeys(["p_fisher", "mantel_haenszel_p", "breslow_day_p"], P_VALUE),
    **dict.fromkeys(["f1", "consistency", "partition_coefficient", "silhouette"], FINE),
    **dict.fromkeys(["below_four_fifths", "chosen", "meets_target", "blind", "frontier"], YES_NO),
    "auc": FINE._replace(between="–"),
    "chance": CHANCE,
    "shortfall": TENTHS,
    "treatment_equality_difference": SIGNED,
    "verdict": VERDICT,
    "z": DECIMAL,
}


def header(key: str) -> str:
    return key.replace("_", " ").capitalize()


def usual(*keys: str, target: float = 0, terminal: bool = True) -> list[Column]:
    """The usual column for each key. Ratios need the ``target``, so as not to be rounded up to it."""
    by_ending = {"ratio": ratio_style(target), "difference": POINTS, "gap": POINTS}
    columns = []
    for key in keys:
        title = MEANINGS[key].title if key in MEANINGS else _HEADERS.get(key, header(key))
        style = _STYLES.get(key) or by_ending.get(key.split("_")[-1], PERCENT)
        columns.append(Column(title, key, style, terminal=terminal))
    return columns
