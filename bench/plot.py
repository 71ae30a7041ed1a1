"""Draws accuracy against time from the tables of docs/performance.md, into an SVG beside it."""

import argparse
import math
import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

# There is no background, so each colour must stand out from both white and near-black.
INK, OURS, OTHERS, PEER = "#767d87", "#2f81f7", "#1f9467", "#d1600f"
PANEL_WIDTH, PANEL_HEIGHT, LEGEND_HEIGHT = 440, 280, 28
LEFT, RIGHT, TOP, BOTTOM = 66, 426, 32, 232
FONT_SIZE, LETTER_WIDTH = 12, 6.8
QUALITIES = ("fast", "default", "best")
OPENCV = "StereoSGBM 3WAY"

Row = dict[str, str]


class Point(NamedTuple):
    name: str
    ms: float
    error: float


class Panel(NamedTuple):
    title: str
    measure: str
    points: list[Point]
    peer_error: float | None = None


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def overlaps(self, other: "Box") -> bool:
        across = abs(self.x - other.x) < (self.width + other.width) / 2
        return across and abs(self.y - other.y) < (self.height + other.height) / 2


def split_row(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip()[1:-1].split("|")]


def find_table(page: str, section: str, *columns: str) -> list[Row]:
    """The section's first table with these columns."""
    body = page.partition(f"\n## {section}\n")[2].partition("\n## ")[0]
    for table in re.findall(r"(?:^\|.*\n)+", body, re.MULTILINE):
        header, _, *rows = map(split_row, table.splitlines())
        if set(columns) <= set(header):
            return [dict(zip(header, row, strict=True)) for row in rows]
    raise SystemExit(f"the section {section} has no table with the columns {' | '.join(columns)}")


def short_name(settings: str) -> str:
    name = re.sub(r"`|--quality |--method |^The ", "", settings).replace("balanced", "default")
    return re.sub(r"--(\w+) (\d+)", r"\2 \1", name)


def leading_numbers(rows: list[Row], column: str) -> dict[str, float]:
    """By the settings' short names. A row that begins with "with" adds to the one above it."""
    numbers, name = {}, ""
    for row in rows:
        own = short_name(row["Settings"])
        name = f"{name.partition(' with ')[0]} {own}" if own.startswith("with ") else own
        if number := re.match(r"[\d.]+", row[column]):
            numbers[name] = float(number[0])
    return numbers


def read_panels(page: str) -> Iterator[Panel]:
    jobs = [
        ("Stitching", "Xeon", "H200", "Mean error, 1/m"),
        ("Stereo", "Xeon, two threads", "H200", "Per cent wrong by over 2 pixels"),
    ]
    for section, cpu, gpu, measure in jobs:
        errors = leading_numbers(find_table(page, section, "Settings", "Mean"), "Mean")
        for column, machine in ((cpu, "two Xeon threads"), (gpu, f"the {gpu}")):
            times = leading_numbers(find_table(page, section, "Settings", column), column)
            points = [Point(name, ms, errors[name]) for name, ms in times.items() if name in errors]
            if not points:
                raise SystemExit(f"no row of {section} has both a Mean and a time for {column}")
            yield Panel(f"{section} on {machine}", measure, points, errors.get(OPENCV))


def round_numbers(multiples: tuple[float, ...]) -> list[float]:
    return [multiple * 10.0**power for power in range(-5, 6) for multiple in multiples]


def time_ticks(times: list[float]) -> list[float]:
    ticks = round_numbers((1, 2, 3, 5) if max(times) < 30 * min(times) else (1, 3))
    first = max(tick for tick in ticks if tick < min(times) / 1.1)
    last = min(tick for tick in ticks if tick > max(times) * 1.1)
    return [tick for tick in ticks if first <= tick <= last]


def error_ticks(largest: float) -> list[float]:
    top = 1.08 * largest
    step = min(tick for tick in round_numbers((1, 2, 5)) if top / tick <= 7)
    return [step * count for count in range(math.ceil(top / step) + 1)]


def text(x: float, y: float, words: str, colour: str = INK, more: str = "") -> str:
    """Centred on its height, and on its width unless `more` says otherwise."""
    place = f'x="{x:.1f}" y="{y + 0.35 * FONT_SIZE:.1f}"'
    return f'<text {place} fill="{colour}"{more and " "}{more}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str, more: str) -> str:
    places = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{places}" fill="none" stroke="{colour}" {more}/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"/>'


def place_label(name: str, x: float, y: float, taken: list[Box]) -> Box:
    """The first place round the point that is inside the axes and covers least."""
    width = LETTER_WIDTH * len(name)
    aside = width / 2 + 7
    offsets = [(aside, 0), (0, -14), (0, 14), (-aside, 0), *product((aside, -aside), (-10, 10))]
    boxes = [Box(x + dx, y + dy, width, FONT_SIZE) for dx, dy in offsets]
    inside = [box for box in boxes if LEFT <= box.x - width / 2 <= RIGHT - width]
    return min(inside or boxes, key=lambda box: sum(map(box.overlaps, taken)))


def draw_panel(panel: Panel) -> Iterator[str]:
    times = time_ticks([point.ms for point in panel.points])
    errors = error_ticks(max(panel.peer_error or 0, *(point.error for point in panel.points)))

    def across(ms: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(ms / times[0], times[-1] / times[0])

    def down(error: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * error / errors[-1]

    yield text((LEFT + RIGHT) / 2, TOP - 16, panel.title, more='font-size="14" font-weight="bold"')
    yield text((LEFT + RIGHT) / 2, BOTTOM + 31, "Milliseconds")
    yield text(-(TOP + BOTTOM) / 2, 14, panel.measure, more='transform="rotate(-90)"')
    for ms in times:
        yield line([(across(ms), TOP), (across(ms), BOTTOM)], INK, 'opacity="0.25"')
        yield text(across(ms), BOTTOM + 13, f"{ms:g}")
    for error in errors:
        yield line([(LEFT, down(error)), (RIGHT, down(error))], INK, 'opacity="0.25"')
        yield text(LEFT - 6, down(error), f"{error:g}", more='text-anchor="end"')

    places = {point.name: (across(point.ms), down(point.error)) for point in panel.points}
    taken = [Box(x, y, 9, 9) for x, y in places.values()]
    if panel.peer_error is not None and OPENCV not in places:
        level = down(panel.peer_error)
        yield line([(LEFT, level), (RIGHT, level)], PEER, 'stroke-dasharray="5 4"')
        yield text(RIGHT - 4, level - 10, f"{OPENCV}, on a CPU", PEER, 'text-anchor="end"')
        taken.append(Box((LEFT + RIGHT) / 2, level, RIGHT - LEFT, 1))
    path = [places[name] for name in QUALITIES if name in places]
    yield line(path, OURS, 'stroke-width="1.5"')
    for (x0, y0), (x1, y1) in pairwise(path):
        taken += [Box(x0 + (x1 - x0) * i / 20, y0 + (y1 - y0) * i / 20, 2, 2) for i in range(20)]
    for name, (x, y) in places.items():
        colour = OURS if name in QUALITIES else PEER if name == OPENCV else OTHERS
        taken.append(place_label(name, x, y, taken))
        yield dot(x, y, colour)
        yield text(taken[-1].x, taken[-1].y, name, colour)


def draw(panels: list[Panel]) -> Iterator[str]:
    width, height = 2 * PANEL_WIDTH, 2 * PANEL_HEIGHT + LEGEND_HEIGHT
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="{FONT_SIZE}" text-anchor="middle">'
    )
    yield "<title>Error against time: lower and further left is better</title>"
    for index, panel in enumerate(panels):
        row, column = divmod(index, 2)
        yield f'<g transform="translate({column * PANEL_WIDTH} {row * PANEL_HEIGHT})">'
        yield from draw_panel(panel)
        yield "</g>"
    legend = {"The three qualities": OURS, "Other settings": OTHERS, "OpenCV": PEER}
    for index, (name, colour) in enumerate(legend.items()):
        x, y = width / 2 + 160 * index - 200, height - LEGEND_HEIGHT / 2
        yield dot(x, y, colour)
        yield text(x + 10, y, name, colour, 'text-anchor="start"')
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "docs/performance.md"
    parser.add_argument("page", type=Path, nargs="?", default=default)
    page = parser.parse_args().page
    panels = list(read_panels(page.read_text(encoding="utf-8")))
    page.with_suffix(".svg").write_text("\n".join(draw(panels)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
