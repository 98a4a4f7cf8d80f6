"""One case's SHAP values as a waterfall, which the page draws without a picture."""

from typing import Any

import numpy as np
import pandas as pd

_FEATURES_SHOWN = 8


def waterfall(rows: pd.DataFrame) -> dict[str, Any] | None:
    """The steps from the model's usual output to this case's. Places are in percent."""
    if rows.empty:
        return None
    ordered = rows.sort_values("shap", key=abs, ascending=False)
    top, rest = ordered[:_FEATURES_SHOWN], ordered[_FEATURES_SHOWN:]
    names = [
        row.feature if np.isnan(row.value) else f"{row.feature} ({row.value:.3g})"
        for row in top.itertuples()
    ]
    steps = list(top["shap"])
    if len(rest):
        names, steps = [*names, f"{len(rest)} other features"], [*steps, rest["shap"].sum()]
    first = rows.iloc[0]
    levels = first["base"] + np.cumsum([0, *steps])
    places = 100 * (levels - levels.min()) / (np.ptp(levels) or 1)
    return {
        "caption": f"SHAP toward “{first['class']}”, before calibration: from the usual "
        f"{levels[0]:.2f} to {levels[-1]:.2f} ({first['unit']})",
        "steps": [
            {"name": name, "step": step, "left": min(start, end), "width": abs(end - start)}
            for name, step, start, end in zip(names, steps, places, places[1:], strict=False)
        ],
    }
