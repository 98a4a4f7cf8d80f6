"""What a model loses at a centre that it did not learn from."""

from dataclasses import replace

import pandas as pd

from dentflow.common.methods import Method
from dentflow.evaluation.intervals import INTERVAL, Score, mean_score
from dentflow.evaluation.metrics import direction
from dentflow.evaluation.predictions import METHOD, of_method, typed_table
from dentflow.evaluation.scorer import Scorer
from dentflow.splits.protocols import CENTER_CONTROL, controlled_center

MEAN = "mean"  # in place of a centre's name, which it cannot be


def gap_table(scorer: Scorer, predictions: pd.DataFrame) -> pd.DataFrame:
    """The loss from internal to cross-centre: against all internal patients, and the same ones.

    The two sides learned from different numbers of patients, so these gaps only describe.
    """
    tested = predictions[predictions["headline"] & (predictions["protocol"] == "cross_center")]
    sides: dict[tuple[str, str], list[tuple[str, Score, Score]]] = {}
    for (model, arm, variant, center), external in tested.groupby([*METHOD, "fold"], sort=False):
        internal = of_method(predictions, "internal", (model, arm, variant))
        if internal.empty:
            continue
        bootstrap = scorer.bootstrap(internal)
        outside = scorer.fixed(external, bootstrap)[scorer.primary]
        same = internal[internal["sample_id"].isin(external["sample_id"])]
        for patients, rows in (("all", internal), ("same", same)):
            inside = scorer.pooled(rows, bootstrap)[scorer.primary]
            sides.setdefault((arm, patients), []).append((center, inside, outside))
    records = []
    for (arm, patients), centers in sides.items():
        if len(centers) > 1:
            _, insides, outsides = zip(*centers, strict=True)
            centers.append((MEAN, mean_score(insides), mean_score(outsides)))
        for center, inside, outside in centers:
            gap = loss_outside(scorer, inside, outside).interval(scorer.level).values()
            names = arm, center, patients, scorer.target.primary_metric
            records.append((*names, inside.estimate, outside.estimate, *gap))
    return typed_table(
        records, ["arm", "center", "patients", "metric"], ["internal", "external", *INTERVAL]
    )


def loss_outside(scorer: Scorer, inside: Score, outside: Score) -> Score:
    """Above 0 where the score outside is the worse one."""
    return inside.minus(outside).times(direction(scorer.target))


def controlled_gaps(
    scorer: Scorer, predictions: pd.DataFrame, methods: dict[str, Method]
) -> dict[str, Score]:
    """The loss from the control to the cross-centre fit, for each centre's method that has both."""
    everyone = predictions[predictions["protocol"] == "cross_center"]
    bootstrap, gaps = scorer.bootstrap(everyone), {}
    for center, method in methods.items():
        external = of_method(everyone, "cross_center", method)
        external = external[external["fold"] == center]
        control = of_method(predictions, CENTER_CONTROL, method)
        control = control[control["fold"].map(controlled_center) == center]
        halves = []
        # Fit against fit: pooling the control's two would cost it what their scales differ by.
        for _, half in control.groupby("fold"):
            same = external[external["sample_id"].isin(half["sample_id"])]
            inside, outside = (scorer.fixed(r, bootstrap)[scorer.primary] for r in (half, same))
            halves.append(loss_outside(scorer, inside, outside))
        if halves:
            # The luck of the training sample counts more, the smaller it is beside the test.
            # The two sides share about half of it.
            tested = external["group"].nunique()
            trained = max(len(bootstrap.groups) - tested, 1)
            inflation = 1 + max(tested / trained, 1) / 2
            gaps[center] = replace(mean_score(halves), inflation=inflation)
    return gaps
