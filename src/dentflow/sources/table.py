"""The ready features of a user's table."""

from dataclasses import dataclass

from dentflow.cells.numbers import not_numbers, parse_numbers
from dentflow.cohort.columns import read_listing
from dentflow.cohort.features import name_rows
from dentflow.common.digests import digest
from dentflow.common.errors import InputError, quoted, refuse
from dentflow.common.tables import column_key
from dentflow.jobs.cohorts import TableFeatures
from dentflow.jobs.fits import Columns
from dentflow.jobs.job import File
from dentflow.jobs.plan import CohortPlan
from dentflow.sources.columns import clinical_layout, new_cases, radiomic_names
from dentflow.sources.inputs import is_table
from dentflow.sources.labels import with_model_labels
from dentflow.sources.source import NewCases, Request, Source


@dataclass(frozen=True)
class TableColumns(Source):
    kind = "table"
    needs_images = False

    def plan(self, cohort: CohortPlan) -> Columns:
        assert cohort.settings.table
        source = File.by_content(cohort.plan.root, cohort.settings.table)
        job = TableFeatures(title=cohort.name, source=source, cohort=cohort.settings)
        features = cohort.publish_features("features", cohort.plan.add(job))
        return Columns(
            cohort.samples_file.shared(), features, None, digest(cohort.facts["columns"])
        )

    @staticmethod
    def read(request: Request) -> NewCases:
        saved, needed = request.saved, radiomic_names(request)
        if len(request.inputs) > 1 or not is_table(request.inputs[0]):
            raise InputError(f"this {saved.kind} model takes one input: a table of features")
        listing = read_listing(request.inputs[0], clinical_layout(request))
        listing = with_model_labels(listing, request.fit.target, saved.cohort_classes)
        trained_with = saved.table_columns
        spelling = {column_key(name): name for name in trained_with}
        text = listing.others.loc[:, ~listing.others.columns.duplicated()]
        text = text.rename(
            columns=lambda name: (
                name if name in trained_with else spelling.get(column_key(name), name)
            )
        )
        # A row is recognised as a training case by all of its values, not just those that are used.
        labelled = (listing.rows["label"] != "").all()
        if missing := [name for name in (trained_with if labelled else needed) if name not in text]:
            raise InputError(f"{listing.path} has no column {quoted(missing)}")
        values, unread = parse_numbers(text)
        for name in needed:
            listing.problems += not_numbers(text[name], unread[name])
        values = values.reindex(columns=trained_with)
        name_rows(listing, values)
        refuse(listing.path, listing.problems)
        rows = listing.rows.assign(warning="")
        return new_cases(request, rows, values.set_axis(rows["sample_id"])[needed])
