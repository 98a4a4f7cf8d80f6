"""The look that all figures share."""

import textwrap

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B4C9A", "#222222"]
GREY = "#7a8591"

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # a label such as `$x$` stays text
    }
)


def canvas(
    width: float, height: float, rows: int = 1, columns: int = 1
) -> tuple[Figure, np.ndarray]:
    """A figure of this size in inches, and its axes in reading order."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def wrapped(text: str, width: int = 16) -> str:
    # The leading space keeps a legend from hiding a name that starts with `_`.
    return " " * text.startswith("_") + textwrap.fill(text, width, max_lines=3, placeholder="…")
