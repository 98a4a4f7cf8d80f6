"""The paths, and what their wildcards may be."""

import re

from dentflow.common.paths import *

def any_of(names):
    """A wildcard constraint, which matches nothing if there are no names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def studies_of_kind(kind):
    return any_of(name for name, study in CONFIG.studies.items() if study.kind == kind)


def cohorts_from(table):
    return any_of(name for name, cohort in CONFIG.cohorts.items() if cohort.is_table == table)


wildcard_constraints:
    cohort=any_of(CONFIG.cohorts),
    study=any_of(CONFIG.studies),
    model="[^/]+",
    protocol="[a-z_]+",
    fold="[^/]+",
    seed=r"\d+",
    shard=r"\d+",
    measured="features|perturbed",
    table="history|tuning|shap|selection|selection_sets|permutations",
