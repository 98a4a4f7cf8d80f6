"""What sentences and tables call a method."""

from collections.abc import Callable

import pandas as pd

from dentflow.evaluation.predictions import METHOD

Namer = Callable[[str, str, str], str]  # a method's model, arm and variant, in words
ARM_NAMES = {"cnn": "CNN alone", "blend": "CNN blended with radiomics"}


def method_name(model: str, arm: str, variant: str) -> str:
    details = ", ".join(filter(None, [ARM_NAMES.get(arm, arm), variant]))
    return f"{model} ({details})" if details else model


def namer_for(methods: pd.DataFrame) -> Namer:
    """It gives the arm and the variant only where these methods have several."""
    _, tells_arm, tells_variant = (methods[part].nunique() > 1 for part in METHOD)
    return lambda model, arm, variant: method_name(
        model, arm if tells_arm else "", variant if tells_variant else ""
    )
