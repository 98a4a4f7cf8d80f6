"""The fits that a study makes, given its folds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dentflow.config.fusion import Fusion
from dentflow.config.networks import Benchmark
from dentflow.config.root import AnyStudy
from dentflow.config.signature import Signature

Folds = Mapping[str, Sequence[str]]


class Run(NamedTuple):
    protocol: str
    model: str
    fold: str
    seed: int


def network_runs(study: AnyStudy, folds: Folds, seed: int) -> list[Run]:
    if isinstance(study, Signature):
        return []
    return [
        Run(protocol, model.title, fold, own)
        for protocol in folds
        for model in study.models_for(protocol)
        for fold in folds[protocol]
        for own in study.seeds_for(protocol, seed)
    ]


def scored_runs(study: AnyStudy, folds: Folds, seed: int) -> list[Run]:
    """The fits that make predictions: networks, or classifiers on features."""
    if isinstance(study, Benchmark):
        return network_runs(study, folds, seed)
    runs = []
    for protocol in folds:
        if isinstance(study, Fusion):
            models, seeds = list(study.members_for(protocol)), study.seeds_for(protocol, seed)
        else:
            models = study.classifiers if protocol in study.protocols else study.classifiers[:1]
            seeds = [seed]
        runs += [
            Run(protocol, m, fold, s) for m in models for fold in folds[protocol] for s in seeds
        ]
    return runs
