"""A signature study's table: radiomic and clinical columns, indexed by sample."""

import pandas as pd

from dentflow.common.layout import CLINICAL_PREFIX


def radiomic_columns(features: pd.DataFrame) -> pd.DataFrame:
    return features.set_index("sample_id").select_dtypes("number")


def clinical_columns(samples: pd.DataFrame) -> pd.DataFrame:
    return samples.set_index("sample_id").filter(regex=f"^{CLINICAL_PREFIX}")


def content_of(samples: pd.DataFrame, feature_tables: list[pd.DataFrame]) -> pd.Series:
    """A number for each sample that changes when any of its values, or a column's name, does."""
    tables = [clinical_columns(samples), *map(radiomic_columns, feature_tables)]
    cells = pd.concat(
        [table.stack().dropna().astype(str) for table in tables if table.size] or [pd.Series()]
    )
    hashes = pd.util.hash_pandas_object(cells).groupby(level=0).sum()
    return samples["sample_id"].map(hashes.astype(str)).fillna("")
