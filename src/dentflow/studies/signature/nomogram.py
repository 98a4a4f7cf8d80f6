"""A logistic model as scales of points, which a ruler can read."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import expit, logit

from dentflow.common.layout import CLINICAL_PREFIX
from dentflow.report.canvas import COLOURS, canvas
from dentflow.studies.signature.rad_score import RadScore

_WIDTH = 100  # of the longest scale, in points
_LETTER = 1.15  # a tick label's letter, in points of that width
_NAME_LETTERS = 34
_CHANCES = [0.5, 0.1, 0.9, 0.3, 0.7, 0.01, 0.99, 0.05, 0.95, 0.001, 0.999]  # marked first
_SUREST = logit(max(_CHANCES))


@dataclass(frozen=True)
class Scale:
    name: str
    marks: dict[str, float]  # each label's place. Where labels collide, the earlier stays
    fine: list[float] = field(default_factory=list)  # marks without a label


def nomogram(score: RadScore, score_name: str, positive: str) -> Figure:
    scales = _scales(score, score_name, positive)
    names = [in_lines(scale.name, _NAME_LETTERS) for scale in scales]
    heights = np.array([max(0.36, 0.14 * (name.count("\n") + 1.6)) for name in names])
    rows = heights.cumsum() - heights / 2
    figure, (axes,) = canvas(9.2, heights.sum() + 0.3)
    for scale, row in zip(scales, rows, strict=True):
        _draw(axes, scale, row)
    axes.set_yticks(rows, names, fontsize=8)
    axes.set(xticks=[], xlim=(-10, _WIDTH + 5), ylim=(heights.sum(), 0))
    axes.vlines(range(0, _WIDTH + 1, 10), rows[0], rows[-4], color="0.88", linewidth=0.5, zorder=0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def in_lines(name: str, letters: int) -> str:
    """Nothing is cut off, since radiomic names often differ only at their ends."""
    return "\n".join(re.findall(rf".{{1,{letters}}}(?:$|(?<=[_ -]))|.{{{letters}}}", name))


def _scales(score: RadScore, score_name: str, positive: str) -> list[Scale]:
    columns = _in_log_odds(score)
    lowest = [min(column.marks.values()) for column in columns]
    spans = [max(column.marks.values()) - low for column, low in zip(columns, lowest, strict=True)]
    per_point, at_no_points = max(*spans, 1e-9) / _WIDTH, score.intercept + sum(lowest)
    scales = [_ruler("Points", _round_values(0, _WIDTH, 10), 1, 0)]
    for column, low in zip(columns, lowest, strict=True):
        marks = {label: (place - low) / per_point for label, place in column.marks.items()}
        if column.fine:
            fine = [(place - low) / per_point for place in column.fine]
            scales.append(Scale(column.name, marks, fine))
        else:  # a line for each category, since several can have much the same points
            scales += [Scale(column.name, {label: place}) for label, place in marks.items()]

    # Totals that are all but certain would squeeze the probabilities into a corner.
    possible = np.array([0, max(sum(spans) / per_point, 1)])
    telling = np.clip((np.array([-_SUREST, _SUREST]) - at_no_points) / per_point, *possible)
    first, last = telling if np.ptp(telling) else possible
    totals = _round_values(first, last, 10)
    per_total = _WIDTH / np.ptp(totals)
    least, most = at_no_points + per_point * totals[[0, -1]]
    slope = _WIDTH / (most - least)
    scores = _round_values(least, most, 14)
    chances = [*_CHANCES, *_round_values(expit(least), expit(most), 10)]
    places = {f"{chance:g}": (logit(chance) - least) * slope for chance in chances}
    return [
        *scales,
        _ruler("Total points", totals, per_total, -totals[0] * per_total),
        _ruler(score_name, scores[(least <= scores) & (scores <= most)], slope, -least * slope),
        Scale(
            f"Probability of “{positive}”",
            {label: place for label, place in places.items() if 0 <= place <= _WIDTH},
        ),
    ]


def _in_log_odds(score: RadScore) -> list[Scale]:
    """What each column adds to the score, over the values that the cases have."""
    preparation, columns = score.preparation, []
    coefficients = iter(score.coefficients)
    for name, values in zip(score.terms, score.values.T[: len(preparation.numeric)], strict=False):
        if coefficient := next(coefficients):
            marked = _round_values(values.min(), values.max(), 8)
            columns.append(_ruler(name, marked, coefficient, 0))
    for name, (commonest, *others) in preparation.levels.items():
        marks = {commonest: 0.0} | {level: next(coefficients) for level in others}
        columns.append(Scale(name.removeprefix(CLINICAL_PREFIX), marks))
    return columns


def _round_values(least: float, most: float, steps: int) -> np.ndarray:
    """Evenly spaced, and just covering the range."""
    slack = 1e-9 * (most - least)  # so that rounding error adds no step
    return np.asarray(
        MaxNLocator(steps, steps=[1, 2, 5, 10]).tick_values(least + slack, most - slack)
    )


def _ruler(name: str, values: np.ndarray, slope: float, offset: float) -> Scale:
    order = [0, len(values) - 1, *range(1, len(values) - 1)]  # the ends always get their labels
    marks = {_written(values[at]): values[at] * slope + offset for at in order}
    fine = np.linspace(values[0], values[-1], 5 * len(values) - 4)
    return Scale(name, marks, list(fine * slope + offset))


def _written(value: float) -> str:
    in_powers = np.format_float_scientific(value, 9, trim="-")
    return (in_powers if abs(value) >= 1e6 else f"{value:z.12g}").replace("-", "−")


def _draw(axes: Axes, scale: Scale, row: float) -> None:
    line: dict[str, Any] = {"color": COLOURS[0], "linewidth": 0.9}
    labels, places = list(scale.marks), list(scale.marks.values())
    if len(labels) == 1:
        (place,), (label,) = places, labels
        axes.plot([0, place], [row, row], ":", marker="|", markevery=[1], **line)
        _label(axes, label, place, row, "center" if len(label) < 8 else _inwards(place))
        return
    axes.hlines(row, min(places), max(places), **line)
    if scale.fine and abs(scale.fine[1] - scale.fine[0]) > 0.6:
        axes.vlines(scale.fine, row, row - 0.025, **line)
    shown: dict[str, float] = {}
    for label, place in scale.marks.items():
        room = (
            abs(place - at) - _LETTER * (len(label + other) / 2 + 1) for other, at in shown.items()
        )
        if min(room, default=0) >= 0:
            shown[label] = place
    sides = dict.fromkeys(shown, "center")
    if scale.fine and labels[1] not in shown:  # so short that its ends' labels must stand apart
        shown = dict(zip(labels[:2], places[:2], strict=True))
        sides = dict(zip(sorted(shown, key=shown.__getitem__), ["right", "left"], strict=True))
    axes.vlines(list(shown.values()), row, row - 0.05, **line)
    for label, place in shown.items():
        _label(axes, label, place, row, sides[label])


def _inwards(place: float) -> str:
    return "left" if place < _WIDTH / 2 else "right"


def _label(axes: Axes, text: str, place: float, row: float, side: str) -> None:
    nudge = {"left": 2, "right": -2}.get(side, 0)
    label = axes.annotate(text, (place, row), (nudge, 5), textcoords="offset points", ha=side)
    label.set(fontsize=7, in_layout=False)
