"""What sentences and tables call a method."""

from collections.abc import Callable

import pandas as pd

from dentflow.common.methods import PLAIN, READER
from dentflow.evaluation.predictions import METHOD

Namer = Callable[[str, str, str], str]  # a method's model, arm and variant, in words
PART_NAMES = {
    "frozen": "frozen features",
    "network": "fine-tuned network",
    "region": "frozen features of the drawn region",
    "radiomics": "radiomic features",
    "clinical": "clinical columns",
    "joint": "joint model of frozen features and clinical columns",
}
ARM_NAMES = {
    "cnn": "CNN alone",
    "blend": "CNN blended with radiomics",
    "image": "whole images alone",
    "without_radiomics": "without radiomics",
    **{part: f"{PART_NAMES[part]} alone" for part in ("frozen", "network", "region", "joint")},
}


def method_name(model: str, arm: str, variant: str) -> str:
    details = ", ".join(filter(None, ["" if arm == model else ARM_NAMES.get(arm, arm), variant]))
    return f"{model} ({details})" if details else model


def is_plain(rows: pd.DataFrame) -> pd.Series:
    return (rows[METHOD] == list(PLAIN)).all(axis=1)


def namer_for(methods: pd.DataFrame) -> Namer:
    """It gives the arm and the variant only where these methods have several."""
    models = methods[~is_plain(methods) & (methods["arm"] != READER)]
    _, tells_arm, tells_variant = (models[part].nunique() > 1 for part in METHOD)

    def name(model: str, arm: str, variant: str) -> str:
        if (model, arm, variant) == PLAIN:
            return "the plain baseline"
        if arm == READER:
            return f"the reader “{model}”"
        return method_name(model, arm if tells_arm else "", variant if tells_variant else "")

    return name
