"""`dentflow refresh`: a manifest follows its class folders, and keeps what the user changed."""

import os
import shutil
from itertools import count
from pathlib import Path

from dentflow.cohort.merge import merge_scan
from dentflow.cohort.scan import BACKUP, COLUMNS, MANIFEST, Scan, describe_manifest
from dentflow.commands.init import check_pattern
from dentflow.common.errors import InputError, quoted
from dentflow.common.results import write_csv
from dentflow.common.tables import find_column, read_user_table


def refresh_manifest(
    project: Path,
    images: Path | None = None,
    patient_pattern: str | None = None,
    class_level: int | None = None,
) -> list[str]:
    """Return what to tell the user. The options replace those of the last scan."""
    path, (last, listed) = project / MANIFEST, Scan.load(project)
    table, _ = read_user_table(path, COLUMNS, COLUMNS)
    headers = {find_column(table, role): role for role in COLUMNS}
    if None in headers:
        raise InputError(f"{path} no longer has the columns {quoted(COLUMNS)} that `init` wrote")
    if not last and not images:
        raise InputError(f"{project} has no record of where its images are; give --images")
    check_pattern(patient_pattern)
    last = last or Scan("", None, None)
    scan = Scan(
        os.path.relpath(images, project) if images else last.images,
        patient_pattern or last.patient_pattern,
        class_level or last.class_level,
    )
    found, lines = scan.list_images(project)
    rows = table.rename(columns=headers)
    merged, changes = merge_scan(rows, listed, found, project)
    if changes:
        backups = (project / BACKUP.format(number) for number in count(1))
        backup = shutil.copyfile(path, next(each for each in backups if not each.exists()))
        write_csv(merged.set_axis(table.columns, axis=1), path)
        changes.append(f"The earlier manifest is {backup}")
    scan.save(project, found)
    state = "now has" if changes else "is up to date, with"
    return [*lines, *changes, f"{path} {state} {describe_manifest(merged)}"]
