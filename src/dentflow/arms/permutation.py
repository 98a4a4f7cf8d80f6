"""The permutation test: one cheap, fixed pipeline, refitted on shuffled labels.

The networks are not retrained, so the test is conditional on them.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dentflow.classifiers.preparation import Preparation, strongest
from dentflow.evaluation.areas import auc
from dentflow.splits.fold import Fold

OBSERVED = 0  # the number of the run on the true labels
_BEST_FEATURES = 100


def permuted_labels(
    labels: np.ndarray, groups: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Patients with equally many images exchange their labels, which are shuffled within each."""
    _, patient, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    takers = np.lexsort((patient, sizes[patient]))
    givers = np.lexsort(
        (random.random(len(labels)), random.random(len(sizes))[patient], sizes[patient])
    )
    result = np.empty_like(labels)
    result[takers] = labels[givers]
    return result


def permutation_aucs(
    folds: Sequence[tuple[Fold, pd.DataFrame]],
    samples: pd.DataFrame,
    numbers: Sequence[int],
    seed: int,
) -> Iterator[dict[str, float]]:
    """The pooled AUC of SelectKBest with a ridge classifier. `samples` has `label` and `group`."""
    samples = samples.loc[sorted({sample for fold, _ in folds for sample in fold.everyone.index})]
    prepared = []
    for fold, table in folds:
        preparation = Preparation.fit(table.loc[fold.train.index])
        parts = (fold.train.index, fold.test.index)
        prepared.append([(preparation(table.loc[p]), samples.index.get_indexer(p)) for p in parts])
    true_labels, groups = samples["label"].to_numpy(), pd.factorize(samples["group"])[0]
    indicators = np.eye(len(folds[0][0].target.classes))
    for number in numbers:
        random = np.random.default_rng([seed, number])
        labels = true_labels if number == OBSERVED else permuted_labels(true_labels, groups, random)
        scores, truth = [], []
        for (train, train_rows), (test, test_rows) in prepared:
            best = strongest(train, labels[train_rows], _BEST_FEATURES)
            chosen = train[:, best]
            gram = chosen.T @ chosen + len(chosen) * np.eye(len(best))
            scores.append(
                test[:, best] @ np.linalg.solve(gram, chosen.T @ indicators[labels[train_rows]])
            )
            truth.append(labels[test_rows])
        yield {"permutation": number, "auc": auc(np.concatenate(truth), np.concatenate(scores))}


def permutation_p(table: pd.DataFrame) -> float:
    """(b + 1) / (m + 1), where b of the m permutations scored as well as the true labels."""
    observed = table.loc[table["permutation"] == OBSERVED, "auc"].item()
    return float((table["auc"] >= observed).mean())
