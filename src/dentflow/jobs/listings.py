"""Lists of cases. They are files of their own, so that no job's description names a patient."""

from dataclasses import dataclass

import pandas as pd

from dentflow.common.files import read_json
from dentflow.jobs.job import File


def read_cases(listing: File) -> pd.DataFrame:
    return pd.DataFrame(read_json(listing.path)).astype({"sample_id": str}).set_index("sample_id")


@dataclass(frozen=True)
class FoldCases:
    """Exactly what a fold's jobs may see. The test cases have no labels."""

    train: File
    validation: File
    test: File

    def read(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        return read_cases(self.train), read_cases(self.validation), read_cases(self.test)
