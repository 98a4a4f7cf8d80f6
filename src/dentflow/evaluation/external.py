"""The verdicts on external cohorts: whether each is independent, and whether it is harder."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dentflow.common.methods import EXTERNAL
from dentflow.common.words import counted
from dentflow.evaluation.gaps import loss_outside
from dentflow.evaluation.intervals import holm
from dentflow.evaluation.verdicts import NO, UNCLEAR, YES, Judge, Verdict

COPY, SAME_PATIENT, NO_VALUES = "copy", "same patient", "no values"  # why a case is left out
_AT_HOME = {
    "internal": "in cross-validation",
    "cross_center": "across the study's own centres",
    "holdout": "on the hold-out",
}


def external_gaps(judge: Judge, lead: pd.DataFrame, protocol: str) -> Iterator[Verdict]:
    """Against the study's first protocol, with Holm's correction over the cohorts."""
    scorer, outside = judge.scorer, lead[lead["protocol"] == EXTERNAL]
    inside = lead[lead["protocol"] == protocol]
    bootstrap = scorer.bootstrap(pd.concat([inside, outside]))
    home, losses = scorer.pooled(inside, bootstrap)[scorer.primary], {}
    for cohort, rows in outside.groupby("fold", sort=False):
        there = scorer.fixed(rows, bootstrap)[scorer.primary]
        losses[cohort] = there, loss_outside(scorer, home, there)
    adjusted = holm(np.array([loss.p_value(0) for _, loss in losses.values()]))
    who, than = judge.name(*judge.lead), f"than {_AT_HOME[protocol]}"
    for (cohort, (there, loss)), p in zip(losses.items(), adjusted, strict=True):
        answer = judge.answer(p, loss.estimate > 0)
        claim = {
            YES: f"{who} did worse {than}",
            NO: f"{who} did better {than}",
            UNCLEAR: f"it is unclear whether {who} does better or worse {than}",
        }[answer]
        change = "loss" if judge.direction > 0 else "rise"
        start = f"Its {judge.metric} there was {judge.quoted(there)}, a {change} of"
        evidence = judge.difference_in_words(start, loss, answer, ("gain", "loss"))
        sentence = f"On the external cohort “{cohort}”, {claim}. {evidence}"
        yield judge.verdict("external_gap", EXTERNAL, answer, p, sentence, loss) | {
            "center": cohort
        }


def independence(cases: pd.DataFrame) -> Iterator[Verdict]:
    """From the `external_cases` table. It speaks of the cases that were scored."""
    for cohort, rows in cases.groupby("cohort", sort=False):
        sentence = f"No case of “{cohort}” was found to be a copy from the study's own cohort."
        if copies := int((rows["left_out"] == COPY).sum()):
            gone = int(rows["left_out"].isin([COPY, SAME_PATIENT]).sum())
            sentence = (
                f"In “{cohort}”, {counted(copies, 'case was a copy', 'cases were copies')} from "
                f"the study's own cohort. With all others of patients known to be in both, "
                f"{counted(gone, 'case was', 'cases were')} left out."
            )
        shared = rows.loc[rows["shares_id"] & (rows["left_out"] == ""), "patient_id"].nunique()
        if shared:
            sentence += (
                f" {counted(shared, 'patient ID occurs', 'patient IDs occur')} in both cohorts. "
                "If an ID means the same person in both, this test is not independent."
            )
        verdict = {"question": "external_independent", "protocol": EXTERNAL, "center": cohort}
        yield verdict | {"answer": UNCLEAR if shared else YES, "sentence": sentence}
