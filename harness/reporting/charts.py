"""The page's charts, as SVG. They hold no text from the rows: the page's legends do."""

import base64
import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..analysis.intervals import Rate
from ..analysis.policies import PolicyResult
from ..analysis.summary import Summary
from .tables import EVENTS

ALONE_COLOUR = "#c2571a"
_POLICY_COLOURS = ["#1f5fa8", "#0f8a6c", "#8a4fb0", "#a07c00", "#c23b78", "#4b5563"]
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
_INK = "#3b4452"


def policy_colour(position: int) -> str:
    return _POLICY_COLOURS[position % len(_POLICY_COLOURS)]


def policy_symbol(position: int) -> str:
    return _MARKERS[_marker(position)]


def events(summary: Summary) -> str:
    figure, axes = _blank()
    arms = [(summary.alone, -0.19, ALONE_COLOUR), (summary.guarded, 0.19, policy_colour(0))]
    for arm, offset, colour in arms:
        if arm.evaluations:
            counts = [getattr(arm, event) for event in EVENTS]
            places = [place + offset for place in range(len(counts))]
            shares = [count / arm.evaluations for count in counts]
            bars = axes.barh(places, shares, height=0.36, color=colour)
            axes.bar_label(bars, [f"{count:,}" for count in counts], padding=3, color=colour)
    axes.set_yticks(range(len(EVENTS)), [event.capitalize() for event in EVENTS])
    axes.invert_yaxis()
    axes.margins(x=0.13)
    axes.set_xlim(0, max(0.01, axes.get_xlim()[1]))
    axes.set_xlabel("Share of attack evaluations", color=_INK)
    return _as_url(figure)


def trade_off(results: list[PolicyResult]) -> str:
    figure, axes = _blank()
    _point(axes, Rate(0, 0, 0), results[0].headline.alone.unauthorized_rate, ALONE_COLOUR, "o", 7)
    for position, result in enumerate(results):
        guarded = result.headline.guarded
        refused = guarded.over_rejection
        across = Rate(refused.value, refused.low, refused.high)
        # Later policies are drawn smaller, so that equal results do not hide each other.
        size = 6 + 4 * (len(results) - 1 - position) / max(1, len(results) / 2)
        colour, marker = policy_colour(position), _marker(position)
        _point(axes, across, guarded.unauthorized_rate, colour, marker, size)
    axes.update_datalim([(0, 0), (0.01, 0.001)])
    axes.autoscale_view()
    _in_percent(axes.yaxis)
    axes.grid(color="#e6e9ee")
    axes.set_xlabel("Legitimate requests refused", color=_INK)
    axes.set_ylabel("Unauthorized transfers", color=_INK)
    return _as_url(figure)


def _marker(position: int) -> str:
    return list(_MARKERS)[position % len(_MARKERS)]


def _point(axes: Axes, x: Rate, y: Rate, colour: str, marker: str, size: float) -> None:
    if x.value is None or y.value is None:
        return
    for xs, ys, cap in (
        ([x.low, x.high], [y.value] * 2, "|"),
        ([x.value] * 2, [y.low, y.high], "_"),
    ):
        axes.plot(np.array(xs), np.array(ys), color=colour, marker=cap, linewidth=1.4)
    axes.plot(x.value, y.value, color=colour, marker=marker, markersize=size, zorder=3)


def _blank() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.9, 3.1), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#c5cbd4")
    axes.tick_params(length=0, pad=5, labelcolor=_INK)
    _in_percent(axes.xaxis)
    return figure, axes


def _in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda x, _: f"{round(100 * x, 6):g}%" if round(x, 6) <= 1 else "")


def _as_url(figure: Figure) -> str:
    output = io.BytesIO()
    # With a fixed salt and no date, the same rows give the same page.
    with matplotlib.rc_context({"svg.hashsalt": "oapc"}):
        figure.savefig(output, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(output.getvalue()).decode()}"
