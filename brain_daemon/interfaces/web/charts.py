"""Lay charts out in percent, so that they stretch to any width while their text stays its size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, NamedTuple

from brain_daemon.core.evidence import DECAYED_BELOW

Row = Mapping[str, Any]
Point = tuple[float, float]
_CURVE_STEPS = 200
_TREND_DAYS = 30


class Label(NamedTuple):
    at: float
    text: str


class Shape(NamedTuple):
    path: str
    style: str


class Dot(NamedTuple):
    x: float
    y: float
    style: str
    title: str
    radius: float = 3


@dataclass
class Chart:
    x: Point
    y: Point
    x_ticks: list[Label] = field(default_factory=list)
    y_ticks: list[Label] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)

    def place(self, x: float, y: float) -> Point:
        across = (x - self.x[0]) / (self.x[1] - self.x[0])
        up = (y - self.y[0]) / (self.y[1] - self.y[0])
        return round(100 * across, 2), round(100 * (1 - min(1, max(0, up))), 2)

    def line(self, points: Sequence[Point], style: str) -> None:
        if points:
            placed = (self.place(*point) for point in points)
            self.shapes.append(Shape("M" + "L".join(f"{x} {y}" for x, y in placed), style))

    def area(self, points: Sequence[Point], style: str) -> None:
        if points:
            self.line([(points[0][0], 0), *points, (points[-1][0], 0)], f"area {style}")

    def level(self, y: float, style: str) -> None:
        self.line([(self.x[0], y), (self.x[1], y)], f"level {style}")

    def dot(self, point: Point, style: str, title: str, radius: float = 3) -> None:
        self.dots.append(Dot(*self.place(*point), style, title, radius))

    def tick_x(self, values: Sequence[float], said: Callable[[float], str]) -> None:
        self.x_ticks = [Label(self.place(value, 0)[0], said(value)) for value in values]

    def tick_y(self, values: Sequence[float], said: Callable[[float], str]) -> None:
        self.y_ticks = [Label(self.place(0, value)[1], said(value)) for value in values]


_QUARTERS, _HALVES = (0, 0.25, 0.5, 0.75, 1), (0, 0.5, 1)
_percent = "{:.0%}".format


def _number_of(day: str) -> int:
    return date.fromisoformat(day[:10]).toordinal()


def _over_time(days: Sequence[str], y: Point) -> Chart:
    last = max(map(_number_of, days))
    first = min(last - 2, *map(_number_of, days))
    chart = Chart((first, last), y)

    def said(number: float) -> str:
        day = date.fromordinal(int(number))
        return f"{day:%b %Y}" if last - first > 300 else f"{day.day} {day:%b}"

    chart.tick_x([first, (first + last) // 2, last], said)
    return chart


def trend(name: str, vital: Row, history: Sequence[Row], today: date) -> Chart:
    """A day with no snapshot, or too little data, is a gap in the line."""
    days = {row["day"]: row["vitals"][name] for row in history} | {today.isoformat(): vital}
    known = {_number_of(d): one["value"] for d, one in days.items() if one["state"] != "unknown"}
    top = min(1, 1.15 * max([vital["critical"], *known.values()]))
    chart = Chart(((today - timedelta(_TREND_DAYS - 1)).toordinal(), today.toordinal()), (0, top))
    chart.level(vital["warn"], "warn")
    chart.level(vital["critical"], "critical")
    for start in (number for number in known if number - 1 not in known):
        run = [(start, known[start])]
        while (following := run[-1][0] + 1) in known:
            run.append((following, known[following]))
        chart.line(run, "main")
        chart.dot(run[-1], "main", f"{date.fromordinal(run[-1][0])}: {run[-1][1]:.2f}", 2.5)
    return chart


def posterior(belief: Row) -> Chart:
    alpha, beta = belief["alpha"], belief["beta"]
    xs = [step / _CURVE_STEPS for step in range(_CURVE_STEPS + 1)]
    inside = [min(1 - 1e-3, max(1e-3, x)) for x in xs]
    logs = [(alpha - 1) * math.log(x) + (beta - 1) * math.log(1 - x) for x in inside]
    peak = max(logs)
    curve = [(x, math.exp(log - peak)) for x, log in zip(xs, logs, strict=True)]
    chart = Chart((0, 1), (0, 1.1))
    chart.tick_x(_QUARTERS, _percent)
    chart.area(curve, "main")
    chart.line(curve, "main")
    for name, style in (("confidence", "main"), ("trust", "second")):
        chart.line([(belief[name], 0), (belief[name], 1.1)], f"level {style}")
    return chart


def course(days: Sequence[Row]) -> Chart:
    chart = _over_time([row["day"] for row in days], (0, 1))
    chart.tick_y(_QUARTERS, "{:.2f}".format)
    chart.level(DECAYED_BELOW, "warn")
    for name, style in (("confidence", "main"), ("trust", "second")):
        points = [(_number_of(row["day"]), row[name]) for row in days]
        chart.line(points, style)
        chart.dot(points[-1], style, f"{name} {points[-1][1]:.2f}")
    return chart


def reliability(bins: Sequence[Row]) -> Chart:
    chart, most = Chart((0, 1), (0, 1)), max(row["n"] for row in bins)
    chart.tick_x(_QUARTERS, _percent)
    chart.tick_y(_QUARTERS, _percent)
    chart.line([(0, 0), (1, 1)], "level")
    for row in (row for row in bins if row["n"]):
        said, (low, high) = row["forecast"], row["interval"]
        chart.line([(said, low), (said, high)], "whisker main")
        title = f"Said {said:.0%}, and {row['observed']:.0%} of {row['n']:,} came true"
        chart.dot(
            (said, row["observed"]), "main", title, round(3 + 5 * math.sqrt(row["n"] / most), 1)
        )
    return chart


def shares(series: Mapping[str, Sequence[tuple[str, float]]]) -> Chart | None:
    """Each style's dated values, from 0 to 1. Of several on one day, the first counts."""
    if not (days := [ts for points in series.values() for ts, _ in points]):
        return None
    chart = _over_time(days, (0, 1))
    chart.tick_y(_HALVES, _percent)
    for style, dated in series.items():
        points = sorted({_number_of(ts): value for ts, value in reversed(dated)}.items())
        chart.line(points, style)
        for number, value in points:
            chart.dot((number, value), style, f"{date.fromordinal(number)}: {value:.0%}", 2.5)
    return chart


def exam(sittings: Sequence[Row]) -> Chart | None:
    styles = {"keywords": "second", "hybrid": "main", "answers": "third"}
    return shares(
        {
            style: [(s["ts"], s[name]["score"]) for s in sittings if s[name]]
            for name, style in styles.items()
        }
    )


def truth(checks: Sequence[Row]) -> Chart | None:
    judged = [(row["ts"], row["behind"], row["behind"] + row["matching"]) for row in checks]
    return shares({"second": [(ts, behind / n) for ts, behind, n in judged if n]})


def savings(days: Sequence[Row]) -> Chart:
    totals = [0, *(row["total"] for row in days)]
    step = _round_step(max(totals) - min(totals))
    low, high = math.floor(min(totals) / step), max(1, math.ceil(max(totals) / step))
    eve = date.fromisoformat(days[0]["day"]) - timedelta(1)
    chart = _over_time([str(eve), *(row["day"] for row in days)], (low * step, high * step))
    ticks = [count * step for count in range(low, high + 1)]
    chart.tick_y(ticks, lambda amount: f"{'-' * (amount < 0)}${abs(amount):,.0f}")
    points = [(eve.toordinal(), 0), *((_number_of(row["day"]), row["total"]) for row in days)]
    chart.area(points, "main")
    chart.line(points, "main")
    chart.dot(points[-1], "main", f"${points[-1][1]:,.2f}")
    return chart


def _round_step(span: float) -> float:
    """One, two or five times a power of ten, for four steps or fewer."""
    rough = max(1, span / 4)
    power = math.pow(10, math.floor(math.log10(rough)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
