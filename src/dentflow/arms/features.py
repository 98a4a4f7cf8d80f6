"""What arms are fitted to and applied to: columns, and what networks made of the images."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from dentflow.cnn.described import Described
from dentflow.cnn.vectors import Vectors
from dentflow.common.layout import CLINICAL_PREFIX, UNCHECKED_PREFIX, UNRELIABLE

Result = TypeVar("Result")
EMBEDDING_COLUMN = r"embedding_\d+$"
# The masks of a fusion vector's radiomics: Grad-CAM's that pass the check, all, or drawn ones.
CHECKED, UNCHECKED, DRAWN = "checked", "unchecked", "drawn"


@dataclass(frozen=True)
class NetworkOutput:
    described: Described
    radiomics: pd.DataFrame  # in each Grad-CAM mask; it may have no columns, but names the cases

    @classmethod
    def load(cls, embedded: Path, radiomics: Path) -> Self:
        return cls(Described.load(embedded)[0], pd.read_parquet(radiomics).set_index("sample_id"))

    def radiomic_values(self, mask_check: bool) -> pd.DataFrame:
        numbers = self.radiomics.select_dtypes("number")
        unchecked = numbers.filter(regex=f"^{UNCHECKED_PREFIX}")
        numbers = numbers.drop(columns=unchecked.columns)
        if not mask_check:
            hidden = unchecked.rename(columns=lambda name: name.removeprefix(UNCHECKED_PREFIX))
            numbers = numbers.drop(columns=UNRELIABLE).combine_first(hidden).loc[numbers.index]
        return numbers.sort_index(axis=1)

    def rows_of(self, cases: pd.Index) -> Any:
        return self.radiomics.index.get_indexer(cases)


@dataclass(frozen=True)
class Features:
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)  # indexed by sample
    networks: dict[str, NetworkOutput] = field(default_factory=dict)
    selection: dict[str, Any] = field(default_factory=dict)  # the fold's, with its inner folds'
    vectors: dict[str, Vectors] = field(default_factory=dict)
    _computed: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def once(self, name: Hashable, compute: Callable[[], Result]) -> Result:
        """Work that several arms of one fold share."""
        if name not in self._computed:
            self._computed[name] = compute()
        return self._computed[name]

    def some_columns(self, radiomic: bool, clinical: bool) -> pd.DataFrame:
        is_clinical = self.columns.columns.str.startswith(CLINICAL_PREFIX)
        return self.columns.loc[:, np.where(is_clinical, clinical, radiomic)]

    def table(
        self, tta: bool = False, zero_fill: bool = False, masks: str = CHECKED
    ) -> pd.DataFrame:
        """The columns; or else each network's embedding, and the radiomics in the `masks`."""
        if not self.networks:
            return self.columns
        options = tta, zero_fill, masks
        return self.once(("table", *options), lambda: self._fusion_vectors(*options))

    def _fusion_vectors(self, tta: bool, zero_fill: bool, masks: str) -> pd.DataFrame:
        parts = []
        for title, network in self.networks.items():
            described = network.described
            values = described.averaged_embeddings if tta else described.embeddings
            vectors = pd.DataFrame(values.astype(float), network.radiomics.index)
            vectors = vectors.add_prefix("embedding_")
            if masks != DRAWN:
                numbers = network.radiomic_values(masks == CHECKED)
                vectors = vectors.join(numbers.fillna(0) if zero_fill else numbers)
            parts.append(vectors.add_prefix(f"{title}: ") if len(self.networks) > 1 else vectors)
        table = pd.concat(parts, axis=1)
        return table.join(self.some_columns(True, False)) if masks == DRAWN else table
