"""The fusion vector: each backbone's embedding, and the radiomics in its Grad-CAM mask."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from dentflow.cnn.described import Described

Members = Mapping[str, tuple[Described, pd.DataFrame]]


def load_members(titles: list[str], embedded: list[Path], masked: list[Path]) -> Members:
    return {
        title: (Described.load(own)[0], pd.read_parquet(radiomics).set_index("sample_id"))
        for title, own, radiomics in zip(titles, embedded, masked, strict=True)
    }


def fusion_table(members: Members, tta: bool, zero_fill: bool) -> pd.DataFrame:
    parts = []
    for title, (described, radiomics) in members.items():
        values = described.averaged_embeddings if tta else described.embeddings
        embedding = pd.DataFrame(values.astype(float), radiomics.index).add_prefix("embedding_")
        numbers = radiomics.select_dtypes("number").sort_index(axis=1)
        own = embedding.join(numbers.fillna(0) if zero_fill else numbers)
        parts.append(own.add_prefix(f"{title}: " * (len(members) > 1)))
    return pd.concat(parts, axis=1)
