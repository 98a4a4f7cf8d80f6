"""How the cases entered, left and were divided: as steps, and as a figure."""

import textwrap

from matplotlib.figure import Figure
from matplotlib.text import Text

from dentflow.common.words import counted
from dentflow.report.canvas import canvas
from dentflow.report.methods import fold_cases
from dentflow.report.results import StudyResults
from dentflow.report.words import cases

Step = tuple[str, str]  # with what leaves the flow after it
_INCHES_A_STEP = 0.9
_MAIN, _ASIDE = 0.29, 0.8  # the middle of each column of boxes
_MAIN_LETTERS, _ASIDE_LETTERS = 46, 30


def flow_steps(results: StudyResults) -> list[Step]:
    samples = results.samples
    held = samples["sample_id"].isin(
        results.rows("splits", protocol="holdout", role="test")["sample_id"]
    )
    steps = [(f"Listed and included: {cases(samples)}", "")]
    if results.left_out:
        listed = f"Listed: {len(samples) + results.left_out:,} cases"
        steps = [(listed, f"Left out: {results.left_out:,}"), (f"Included: {cases(samples)}", "")]
    groups = f"{samples['group'].nunique():,} independent groups"
    if joined := samples["patient_id"].nunique() - samples["group"].nunique():
        groups += f" ({counted(joined, 'patient', 'patients')} joined to another by a copy)"
    steps.append((groups, f"Hold-out: {cases(samples[held])}" if held.any() else ""))
    folds = fold_cases(results, "test").groupby("protocol")["fold"].nunique()
    uses = {"internal": "in {} folds", "cross_center": "at {} of the centres"}
    tests = " and ".join(words.format(folds[name]) for name, words in uses.items() if name in folds)
    use = f"For training, and for testing {tests}" if tests else "For training"
    return [*steps, (f"{use}: {cases(samples[~held])}", "")]


def flow_figure(results: StudyResults) -> Figure:
    """An external cohort stands apart, since none of its cases come from the steps above it."""
    steps = flow_steps(results)
    external = [
        f"External test on “{name}”: {cases(rows)}"
        for name, rows in results.predictions("external").groupby("fold", sort=False)
    ]
    rows = len(steps) + len(external)
    figure, (axes,) = canvas(6.5, _INCHES_A_STEP * rows)
    axes.set(xlim=(0, 1), ylim=(rows - 0.5, -0.5))
    axes.set_axis_off()

    def box(text: str, x: float, y: float, letters: int, line: str = "-") -> Text:
        frame = {"boxstyle": "square,pad=0.6", "facecolor": "white", "linestyle": line}
        return axes.text(x, y, textwrap.fill(text, letters), ha="center", va="center", bbox=frame)

    def arrow(start: tuple[float, float], origin: Text | None, end: Text) -> None:
        """It is drawn after the boxes, since only then do they have their size."""
        style = {"arrowstyle": "-|>", "color": "black", "shrinkA": 0, "shrinkB": 0}
        ends = {"patchA": origin and origin.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        axes.annotate("", end.get_position(), start, arrowprops=style | ends, zorder=4)

    boxes = [box(text, _MAIN, place, _MAIN_LETTERS) for place, (text, _) in enumerate(steps)]
    for place, (_, aside) in enumerate(steps[:-1]):
        arrow((_MAIN, place), boxes[place], boxes[place + 1])
        if aside:
            arrow((_MAIN, place + 0.5), None, box(aside, _ASIDE, place + 0.5, _ASIDE_LETTERS))
    for place, text in enumerate(external, start=len(steps)):
        box(text, _MAIN, place, _MAIN_LETTERS, "--")
    return figure
