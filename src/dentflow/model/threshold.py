"""The final model's threshold, from the study's out-of-fold probabilities."""

import pandas as pd

from dentflow.evaluation.operating_point import OperatingPoint, operating_point
from dentflow.evaluation.scorer import Scorer, is_cross_validated


def final_operating_point(
    scorer: Scorer, lead: pd.DataFrame, calibrated_on: pd.DataFrame, sensitivity: float | None
) -> OperatingPoint | None:
    """None where there is no threshold, or only a hold-out, on which nothing may be fitted."""
    if not is_cross_validated(lead):
        return None
    first_seed = lead[lead["seed"] == lead["seed"].iloc[0]]
    return operating_point(scorer, first_seed, calibrated_on["group"].nunique(), sensitivity)
