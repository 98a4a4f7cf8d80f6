"""The Parquet tables that dentflow writes, each marked with its format version."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dentflow.files import atomic

FORMAT_VERSION = 1


def write_table(table: pd.DataFrame, path: Path) -> None:
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    metadata = {**arrow.schema.metadata, b"dentflow_format": str(FORMAT_VERSION).encode()}
    with atomic(path) as temporary:
        pq.write_table(arrow.replace_schema_metadata(metadata), temporary)
