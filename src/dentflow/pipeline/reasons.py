"""What a dry run says: which jobs will run, why, and for about how long."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.files import read_cached_json
from dentflow.common.paths import DESCRIPTION, LISTINGS, RECORD
from dentflow.jobs.encoding import TYPE
from dentflow.jobs.plan import Plan, Step
from dentflow.pipeline.store import StoredPlan, description, plan_path

DRY_RUN_HEADING = "dentflow's plan:"
_NEW, _FOLLOWS = "they have not run before", "their inputs change"
_CASE_COLUMNS = {
    "label": "label",
    "key": "content",
    "features": "content",
    "case": "content",
    "clinical": "clinical data",
    "group": "patient",
}
_REASONS_SHOWN = 3


def explain_plan(plan: Plan, due: dict[Path, Step], config_file: Path, cores: int) -> list[str]:
    if not due:
        return ["Nothing will run: all results are up to date."]
    earlier = StoredPlan.load(plan_path(plan.root, config_file)).last_finished(plan.root)
    lines, alike = [], defaultdict(list)
    for step in due.values():
        reason = reason_for(plan, step, due, earlier.get(step.name))
        if reason in (_NEW, _FOLLOWS):
            alike[reason].append(step.job.rule)
        else:
            lines.append(f"{step.job.rule}: {step.job.title}: {reason}")
    for reason, rules in alike.items():
        counts = ", ".join(f"{count} {rule}" for rule, count in Counter(rules).items())
        lines.append(f"{counts}: {reason}")
    duration = _in_words(_seconds(plan, due, earlier) / cores)
    summary = (
        f"{len(due)} of {len(plan.steps)} jobs will run, in about {duration} on {cores} cores:"
    )
    return [summary, *lines]


def reason_for(plan: Plan, step: Step, due: dict[Path, Step], earlier: str | None) -> str:
    before = read_cached_json(plan.root / earlier / DESCRIPTION) if earlier else None
    if before is None:
        return _NEW
    now = description(plan, step, due)
    reasons = list(_differences(plan, before["in_key"], now["in_key"], ""))
    if before["code"] != now["code"]:
        reasons.append("its code changed")
    reasons += [
        f"{name} went from {before['libraries'][name]} to {version}"
        for name, version in now["libraries"].items()
        if before["libraries"].get(name, version) != version
    ]
    if reasons:
        return "; ".join(list(dict.fromkeys(reasons))[:_REASONS_SHOWN])
    if earlier != str(step.folder) or any(each.folder in due for each in plan.producers(step)):
        return _FOLLOWS
    return "its output is missing, or was changed"


def _differences(plan: Plan, old: Any, new: Any, name: str) -> Iterator[str]:
    """Of settings and cases. That an input comes from another job is that job's to explain."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        if new.get(TYPE) == old.get(TYPE) == "File":
            yield from _changed_cases(plan, old["content"], new["content"])
            return
        for key in [key for key in new if key in old]:
            yield from _differences(plan, old[key], new[key], name if key == TYPE else key)
    elif isinstance(old, list) and isinstance(new, list) and any(isinstance(x, dict) for x in new):
        for first, second in zip(old, new, strict=True) if len(old) == len(new) else ():
            yield from _differences(plan, first, second, name)
    elif len(f"{old}{new}") < 80:
        yield f"`{name}` went from {old} to {new}"
    else:
        yield f"`{name}` changed"


def _changed_cases(plan: Plan, old: str, new: str) -> Iterator[str]:
    before = read_cached_json(plan.root / LISTINGS / f"{old}.json")
    now = plan.listings.get(LISTINGS / f"{new}.json")
    if not all(isinstance(each, dict) and _CASE_COLUMNS.keys() & each for each in (before, now)):
        return
    first, second = (pd.DataFrame(each).set_index("sample_id") for each in (before, now))
    if count := len(second.index.difference(first.index)):
        yield f"{_cases(count)} joined"
    if count := len(first.index.difference(second.index)):
        yield f"{_cases(count)} left"
    first, second = first.align(second, join="inner")
    for column, count in (first != second).sum().items():
        if count:
            yield f"the {_CASE_COLUMNS[column]} of {_cases(count)} changed"


def _cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count:,} cases"


def _seconds(plan: Plan, due: dict[Path, Step], earlier: dict[str, str]) -> float:
    """What each job took last time, or else what its rule usually takes at its size."""
    total = 0.0
    for step in due.values():
        record = step.name in earlier and read_cached_json(plan.root / earlier[step.name] / RECORD)
        usual = step.job.cost.usual_seconds.at(step.job.size)
        total += max(record["seconds"], record["cpu_seconds"]) if record else usual
    return total


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(10, round(seconds, -1)):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
