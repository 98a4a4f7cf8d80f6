import pandas as pd

from dentflow.cohort.features import read_feature_table
from dentflow.cohort.overlap import copied_pictures, copied_rows, overlap
from dentflow.common.results import write_table
from dentflow.jobs.external import Audited, AuditExternal
from dentflow.jobs.job import Workspace


def main(job: AuditExternal, workspace: Workspace) -> None:
    external, own = (pd.read_parquet(each.samples.path) for each in (job.external, job.own))
    if job.own.table:
        originals = copied_rows(_features(job.external), _features(job.own))
    else:
        is_searched = job.external.settings.find_copies and "fingerprint" in own
        folders = (job.external.pixels, job.own.pixels) if is_searched else None
        originals = copied_pictures(external, own, folders, workspace.threads)
    write_table(overlap(external, own, originals), workspace.folder / "cases.parquet")


def _features(cohort: Audited) -> pd.DataFrame:
    assert cohort.table
    listing, values = read_feature_table(cohort.table.path, cohort.settings.layout)
    return values.set_axis(listing.rows["sample_id"])
