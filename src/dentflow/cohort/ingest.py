"""A checked table of samples from a manifest of radiographs."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from dentflow.cohort.decode import decode_images
from dentflow.cohort.groups import group_identical_images
from dentflow.cohort.manifest import Manifest
from dentflow.errors import refuse

_LEADING_COLUMNS = ["sample_id", "image", "patient_id", "group", "label", "center"]


def ingest_radiographs(
    manifest: Manifest, name: str, pixels: Path, sizes: Sequence[int], code: str, threads: int = 1
) -> tuple[pd.DataFrame, list[str]]:
    """Return the samples, sorted by ID, and notes for the report. Refuses all faults at once."""
    rows = manifest.rows
    facts, failed = decode_images(list(rows["image"].unique()), pixels, sizes, code, threads)
    unreadable = [f"row {n}: {failed[path]}" for n, path in rows["image"].items() if path in failed]
    refuse(name, manifest.problems + unreadable)

    images = pd.DataFrame.from_dict(facts, orient="index").drop(columns="stamp")
    samples = rows.join(images, on="image").sort_values("sample_id", ignore_index=True)
    samples["group"], notes = group_identical_images(samples)
    others = [column for column in samples.columns if column not in _LEADING_COLUMNS]
    return samples[_LEADING_COLUMNS + others], manifest.notes + notes
