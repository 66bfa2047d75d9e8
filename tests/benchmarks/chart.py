#!/usr/bin/env python3
"""Draws the rows of `kiln_bench --json` that have a ratio for a target, as SVG on standard output."""

import argparse
import json
import math
import re
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

WIDTH, LEFT, RIGHT = 900, 360, 800
TOP, LINE = 78, 20
TEXT, GRID, MET, MISSED = "#24292f", "#d8dee4", "#3f88c5", "#d1495b"


@dataclass(frozen=True)
class Row:
    name: str
    device: str
    peer: str
    ratio: float
    target: float
    met: bool


@dataclass(frozen=True)
class Scale:
    """Ratios from 2^low to 2^high, spaced by their logarithms."""

    low: int
    high: int

    def x(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - self.low) / (self.high - self.low)


def read_rows(path: Path) -> list[Row]:
    rows = []
    for entry in json.loads(path.read_text(encoding="utf-8")):
        if least := re.fullmatch(r"ratio >= (\S+)", entry.get("target", "")):
            row = Row(entry["name"], entry["device"], entry["peer"], entry["ratio"], float(least[1]), entry["met"])
            if not (0 < row.ratio < math.inf and 0 < row.target < math.inf):
                raise ValueError(f"the ratio or the target of {row.name} is not a positive number")
            rows.append(row)
    return rows


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def rule(x: float, top: float, bottom: float, colour: str, width: float) -> str:
    return f'<path d="M{x:.1f} {top:.1f}V{bottom:.1f}" stroke="{colour}" stroke-width="{width}"/>'


def draw_row(row: Row, y: float, scale: Scale) -> list[str]:
    """A dot at the ratio, joined to a tick at the target."""
    colour = MET if row.met else MISSED
    x, target = scale.x(row.ratio), scale.x(row.target)
    return [
        text(20, y + 4, row.name),
        text(LEFT - 14, y + 4, row.peer, 'text-anchor="end" fill="#57606a"'),
        f'<path d="M{target:.1f} {y}H{x:.1f}" stroke="{colour}" stroke-width="4" opacity="0.4"/>',
        f'<circle cx="{x:.1f}" cy="{y}" r="4.5" fill="{colour}"/>',
        rule(target, y - 7, y + 7, TEXT, 2),
        text(RIGHT + 10, y + 4, f"{row.ratio:#.3g}".rstrip(".") + ("" if row.met else " missed")),
    ]


def draw(rows: list[Row]) -> str:
    exponents = [math.log2(value) for row in rows for value in (row.ratio, row.target, 1)]
    scale = Scale(math.floor(min(exponents) - 0.1), math.ceil(max(exponents) + 0.1))
    marks, y = [], TOP
    for device in dict.fromkeys(row.device for row in rows):
        marks.append(text(12, y + 10, device, 'font-weight="bold"'))
        y += LINE + 6
        for row in rows:
            if row.device == device:
                marks += draw_row(row, y, scale)
                y += LINE

    frame = [
        text(12, 22, "The peer's time over Kiln's", 'font-size="15" font-weight="bold"'),
        text(12, 40, "Above 1, Kiln is faster. A dot is a measurement, and a tick its target."),
    ]
    for ratio in (2.0**exponent for exponent in range(scale.low, scale.high + 1)):
        frame.append(rule(scale.x(ratio), TOP - 8, y - 8, "#8c959f" if ratio == 1 else GRID, 1))
        frame += [text(scale.x(ratio), at, f"{ratio:g}", 'text-anchor="middle"') for at in (TOP - 14, y + 8)]
    size = f'width="{WIDTH}" height="{y + 20}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + 20}"'
            f' font-family="sans-serif" font-size="12" fill="{TEXT}">',
            f'<rect {size} fill="white"/>',
            *frame,
            *marks,
            "</svg>",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="JSON")
    rows = []
    for path in parser.parse_args().files:
        try:
            rows += read_rows(path)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            sys.exit(f"chart.py: cannot read {path} as the output of `kiln_bench --json`: {error}")
    if not rows:
        sys.exit("chart.py: no row has a ratio for its target; run kiln_bench with its peers installed")
    print(draw(rows))


if __name__ == "__main__":
    main()
