"""The tables that dentflow writes: Parquet marked with its format version, and CSV."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dentflow.common.errors import InputError, check_format
from dentflow.common.files import atomic

FORMAT_VERSION = 1
# A spreadsheet would run these as formulas. A number with a sign is harmless.
_FORMULA = r"^(?![+-][\d.]+$)(?=\s*[=+@-])"


def write_table(table: pd.DataFrame, path: Path, settings: Any = None) -> None:
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    metadata = {**arrow.schema.metadata, "dentflow_format": str(FORMAT_VERSION)}
    if settings is not None:
        metadata["dentflow_settings"] = json.dumps(settings)
    with atomic(path) as temporary:
        pq.write_table(arrow.replace_schema_metadata(metadata), temporary)


def read_table(path: Path) -> pd.DataFrame:
    try:
        arrow = pq.read_table(path)
    except pa.ArrowException as error:
        raise InputError(f"{path} is damaged: {error}") from None
    version = (arrow.schema.metadata or {}).get(b"dentflow_format", FORMAT_VERSION)
    check_format(path, int(version), FORMAT_VERSION)
    return arrow.to_pandas()


def is_our_table(path: Path) -> bool:
    try:
        return b"dentflow_format" in (pq.read_schema(path).metadata or {})
    except pa.ArrowException:
        return False


def stored_settings(path: Path) -> Any:
    return json.loads(pq.read_schema(path).metadata.get(b"dentflow_settings", "null"))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that looks like a formula gets a leading apostrophe, so that it stays text."""
    safe = table.astype(object).replace(_FORMULA, "'", regex=True)
    safe.columns = pd.Series(table.columns, dtype=object).replace(_FORMULA, "'", regex=True)
    with atomic(path) as temporary:
        safe.to_csv(temporary, index=False, encoding="utf-8-sig")  # or Excel garbles “−” and “é”
