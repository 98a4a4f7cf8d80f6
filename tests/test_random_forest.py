import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from dentflow.classifiers.classifier import Classifier
from dentflow.classifiers.learners import Cases, fit_candidates
from dentflow.classifiers.models import Forest, Tree
from dentflow.classifiers.preparation import Preparation
from dentflow.classifiers.random_forest import TreeGrower


def example(seed, rows, columns, classes):
    """Rounded, so that values tie."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    features = random.normal(size=(rows, columns)) + labels[:, None] * (np.arange(columns) < 3)
    return features.round(1).astype(np.float32), labels, random.uniform(0.5, 2, rows)


def forests(features, labels, weights, trees, depths=(None,), seed=0):
    grid = {"trees": trees, "depth": depths}
    fitted = fit_candidates("random_forest", Cases(features, labels, weights), grid, seed)
    return [forest for _, forest in fitted]


@given(st.integers(0, 999), st.integers(4, 140), st.integers(1, 5), st.integers(2, 4))
def test_each_split_is_as_pure_as_scikit_learns(seed, rows, columns, classes):
    features, labels, _ = example(seed, rows, columns, classes)
    random = np.random.default_rng(seed)
    copies = random.multinomial(rows, np.full(rows, 1 / rows))
    tree = TreeGrower(features, labels, tried=columns).grow(copies, random)
    members = {0: np.flatnonzero(copies)}
    for node, column in enumerate(tree.feature):
        cases = members[node]
        counts = np.bincount(labels[cases], copies[cases], classes)
        assert tree.shares[node] * tree.cover[node] == pytest.approx(counts)
        stump = DecisionTreeClassifier(max_depth=1)
        stump = stump.fit(features[cases], labels[cases], copies[cases]).tree_
        assert (tree.left[node] < 0) == (stump.node_count == 1)
        if tree.left[node] >= 0:
            children = [tree.left[node], tree.right[node]]
            values = features[cases, column]
            is_low = values <= tree.threshold[node]
            members |= dict(zip(children, [cases[is_low], cases[~is_low]], strict=True))
            gap = np.array([values[is_low].max(), values[~is_low].min()], float)
            assert tree.threshold[node] == gap.mean()
            gini = tree.cover[children] @ (1 - (tree.shares[children] ** 2).sum(axis=1))
            assert gini == pytest.approx(stump.impurity[1:] @ stump.weighted_n_node_samples[1:])


@pytest.mark.parametrize("classes", [2, 3])
def test_it_votes_as_one_more_forest_of_scikit_learns_would(classes):
    features, labels, weights = example(0, 300, 16, classes)
    features[:, 8:] = 0  # a constant feature counts among those tried, but ends no search
    weights[labels == 0] *= 4
    train, new = (features[:100], labels[:100], weights[:100]), features[100:]
    first, second = (RandomForestClassifier(400, random_state=n).fit(*train) for n in (1, 2))
    (ours,) = forests(*train, [400])
    chance = np.abs(second.predict_proba(new) - first.predict_proba(new)).mean()
    assert np.abs(ours.output(new) - first.predict_proba(new)).mean() < 1.3 * chance
    nodes = sum(tree.tree_.node_count for tree in first.estimators_)
    assert len(ours.left) == pytest.approx(nodes, rel=0.05)


def test_a_grids_forests_are_those_that_its_points_give_alone():
    data = example(0, 90, 6, 3)
    together = forests(*data, [3, 7], [2, None])
    alone = [forests(*data, [trees], [depth])[0] for depth in (2, None) for trees in (3, 7)]
    for one, other in zip(together, alone, strict=True):
        assert (one.output(data[0]) == other.output(data[0])).all()
    assert len(together[1].left) <= 7 * 7 < len(together[3].left)
    assert (forests(*data, [7], seed=1)[0].output(data[0]) != alone[3].output(data[0])).any()


def test_the_top_of_a_stored_forest_votes_as_scikit_learns_nodes_do(tmp_path):
    features, labels, _ = example(0, 90, 6, 3)
    theirs = RandomForestClassifier(7, random_state=0).fit(features, labels)
    votes = [
        [tree.tree_.value[path.indices[:3][-1], 0] for path in tree.decision_path(features)]
        for tree in theirs.estimators_
    ]
    for depth, expected in ((2, np.mean(votes, axis=0)), (None, theirs.predict_proba(features))):
        forest = Forest.of([Tree.of(tree).top(depth) for tree in theirs.estimators_])
        Classifier(Preparation.fit(pd.DataFrame({"a": [0, 1]})), forest).save(tmp_path / "forest")
        stored = Classifier.load(tmp_path / "forest").model
        assert stored.output(features) == pytest.approx(expected)
        values, base = stored.explain(features)
        assert values.sum(axis=1) + base == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@given(st.integers(0, 999), st.integers(1, 40), st.integers(2, 4), st.sampled_from([1, 3, None]))
def test_a_forests_shap_values_are_the_shap_packages(seed, columns, classes, depth):
    import shap

    cases = np.random.default_rng(seed).normal(size=(40, columns)).round(2)
    fitted = RandomForestClassifier(3, max_depth=depth, random_state=seed)
    theirs = shap.TreeExplainer(fitted.fit(*example(seed, 150, columns, classes)))
    values, base = Forest.of(list(map(Tree.of, fitted.estimators_))).explain(cases)
    np.testing.assert_allclose(values, theirs.shap_values(cases), atol=1e-9)
    np.testing.assert_allclose(base, theirs.expected_value)
