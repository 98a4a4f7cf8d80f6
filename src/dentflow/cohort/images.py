"""A cohort of images, from its manifest or its annotations. No image is decoded here."""

import hashlib
from contextlib import suppress
from pathlib import Path

from dentflow.annotations.formats import read_export
from dentflow.cohort.annotated import list_annotated
from dentflow.cohort.columns import Listing
from dentflow.cohort.manifest import listed_files, read_manifest
from dentflow.common.errors import InputError
from dentflow.common.files import content_hash
from dentflow.common.layout import Layout
from dentflow.config.cohorts import Cohort
from dentflow.images.formats import parts_of


def list_cohort(cohort: Cohort, source: Path, layout: Layout) -> Listing:
    if cohort.annotations:
        return list_annotated(read_export(source), source, layout)
    return read_manifest(source, layout)


def files_of(cohort: Cohort) -> list[Path]:
    """All of the user's that reading the cohort depends on."""
    tables = cohort.manifest, cohort.table, cohort.patients, cohort.radiomics.parameters
    files = [path for path in tables if path]
    with suppress(InputError):  # reading it will say so, together with all other problems
        if cohort.manifest:
            files += listed_files(read_manifest(cohort.manifest, cohort.layout).rows)
        elif cohort.annotations:
            export = read_export(cohort.annotations)
            files += [*export.files, *export.shapes]
    return [part for path in files for part in parts_of(path)]


def source_hash(cohort: Cohort, source: Path) -> str:
    """For annotations, that of their files' hashes."""
    if not cohort.annotations:
        return content_hash(source)
    hashes = [content_hash(path) for path in read_export(source).files if path.exists()]
    return hashlib.sha256("".join(hashes).encode()).hexdigest()
