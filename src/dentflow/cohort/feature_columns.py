"""A cohort's radiomic and clinical columns, indexed by sample."""

import pandas as pd

from dentflow.common.layout import CLINICAL_PREFIX


def radiomic_columns(features: pd.DataFrame) -> pd.DataFrame:
    return features.set_index("sample_id").select_dtypes("number")


def clinical_columns(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.set_index("sample_id").filter(regex=f"^{CLINICAL_PREFIX}")
