"""One case's SHAP values as a waterfall, which the page draws without a picture."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from dentflow.common.layout import UNRELIABLE
from dentflow.common.words import counted
from dentflow.report.words import feature_in_words, is_embedding

_FEATURES_SHOWN = 8
_is_learned = cache(is_embedding)  # each case has the same thousand names


def waterfall(rows: pd.DataFrame) -> dict[str, Any] | None:
    """The steps from the model's usual output to this case's. Places are in percent."""
    if rows.empty:
        return None
    features, values, pushes = (rows[name].to_numpy() for name in ("feature", "value", "shap"))
    # One by one these mean nothing to a reader, and SHAP values add up.
    learned = np.fromiter(map(_is_learned, features), bool)
    order = np.flatnonzero(~learned)[np.argsort(-np.abs(pushes[~learned]), kind="stable")]
    top, rest = order[:_FEATURES_SHOWN], order[_FEATURES_SHOWN:]
    named = [(_with_value(features[place], values[place]), pushes[place]) for place in top]
    if count := learned.sum():
        together = counted(count, "learned image feature", "learned image features, together")
        named.append((together, pushes[learned].sum()))
    named.sort(key=lambda step: -abs(step[1]))
    if len(rest):
        named.append((counted(len(rest), "other feature", "other features"), pushes[rest].sum()))
    names, steps = zip(*named, strict=True)
    first = rows.iloc[0]
    levels = first["base"] + np.cumsum([0, *steps])
    places = 100 * (levels - levels.min()) / (np.ptp(levels) or 1)
    return {
        "caption": f"SHAP toward “{first['class']}”, before calibration: from the usual "
        f"{levels[0]:.2f} to {levels[-1]:.2f} ({first['unit']}). Orange pushes toward it, and "
        "blue away.",
        "steps": [
            {"name": name, "step": step, "left": min(start, end), "width": abs(end - start)}
            for name, step, start, end in zip(names, steps, places, places[1:], strict=False)
        ],
    }


def _with_value(feature: str, value: float) -> str:
    name = feature_in_words(feature)
    if feature.endswith(UNRELIABLE):
        return f"{name}: {'yes' if value else 'no'}"
    return name if np.isnan(value) else f"{name} = {value:.3g}"
