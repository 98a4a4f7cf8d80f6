"""Signs that a result should not be trusted."""

from dentflow.evaluation.summary import METHOD
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES, sentence_interval

FEW_PATIENTS = 20


def alarms(results: StudyResults) -> list[str]:
    found = []
    aucs = results.rows("metrics", metric="auc", scope="pooled", **{"class": ""})
    for row in aucs[aucs["high"] < 0.5].to_dict("records"):
        found.append(
            f"{PROTOCOL_NAMES[row['protocol']]}: {results.name(row)} has an AUC of "
            f"{sentence_interval(row)}, clearly below chance. Check whether labels are swapped."
        )
    for _, rows in results.table("predictions").groupby(["protocol", *METHOD], sort=False):
        first = rows.iloc[0]
        if rows["predicted"].nunique() == 1:
            found.append(
                f"{PROTOCOL_NAMES[first['protocol']]}: {results.name(first)} calls every case "
                f"“{first['predicted']}”, so its calls are of no use."
            )
    patients = results.samples.groupby("label")["group"].nunique()
    for label, count in patients[patients < FEW_PATIENTS].items():
        found.append(f"Only {count} patients have the class “{label}”; its scores are unsteady.")
    return found
