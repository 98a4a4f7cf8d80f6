"""The DAG report: from each result to its job, and that job's inputs, settings and code."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import yaml

from dentflow.common.bundle import ROOT
from dentflow.common.digests import PACKAGE
from dentflow.common.files import write_text
from dentflow.jobs.job import File, Job
from dentflow.jobs.results import DagReport
from dentflow.pipeline.execute import load_job
from dentflow.pipeline.provenance import job_summary
from dentflow.report.graph import rule_graph
from dentflow.report.page import TEMPLATES, Page

_NO_SETTINGS = {"title", "size", "after", "file_stamps", "planned_together"}
_MOST_ITEMS = 40


@dataclass(frozen=True)
class Input:
    role: str
    text: str
    job: str | None  # the anchor of the job that made it


def write_dag_report(report: DagReport, path: Path) -> None:
    jobs = {record.path.parent: load_job(record.path.parent) for record in report.records}
    rules: dict[str, dict[str, Any]] = {}
    edges: set[tuple[str, str]] = set()
    sources: dict[str, Path] = {}
    for folder, job in jobs.items():
        sources |= {_name_of(file): file for file in job.code.files if file.suffix == ".py"}
        edges |= {(file.producer.parent.name, job.rule) for file in job.inputs if file.producer}
        rule = rules.setdefault(job.rule, _describe_rule(job))
        rule["jobs"].append(_describe_job(folder, job, jobs))
    results: dict[str, list[dict[str, Any]]] = {}
    for name, file in report.results.items():
        if file.producer and file.producer in jobs:
            group = "Folds" if "/seed-" in name else name.rpartition("/")[0] or "Overview"
            job = jobs[file.producer]
            row = {"name": name, "job": _anchor(file.producer), "text": f"{job.rule}: {job.title}"}
            results.setdefault(group, []).append(row)
    html = TEMPLATES.get_template("dag.html").render(
        page=Page("Where each number came from", f"{len(jobs):,} jobs of {len(rules)} rules"),
        graph=rule_graph(list(rules), {edge for edge in edges if edge[0] in rules}),
        results=dict(sorted(results.items(), key=lambda group: group[0] == "Folds")),
        rules=rules,
        sources={name: file.read_text(encoding="utf-8") for name, file in sorted(sources.items())},
    )
    write_text(path, html)


def _anchor(folder: Path) -> str:
    return f"{folder.parent.name}-{folder.name}"


def _name_of(source: Path) -> str:
    base = (
        PACKAGE.parent
        if source.is_relative_to(PACKAGE) and "workflow" not in source.parts[-3:]
        else ROOT
    )
    return source.relative_to(base).as_posix()


def _describe_rule(job: Job) -> dict[str, Any]:
    script = job.script_path()
    return {
        "purpose": inspect.getdoc(type(job)),
        "script": _name_of(script),
        "modules": [_name_of(f) for f in job.code.files if f.suffix == ".py" and f != script],
        "jobs": [],
    }


def _describe_job(folder: Path, job: Job, jobs: dict[Path, Job]) -> dict[str, Any]:
    inputs = []
    for role, file in _files_in(job, ""):
        if file.producer in jobs and file.producer:
            maker = jobs[file.producer]
            name = file.path.relative_to(file.producer).as_posix()
            text, anchor = f"{name} from {maker.rule}: {maker.title}", _anchor(file.producer)
        else:
            name = file.summary or file.path.name
            text, anchor = f"{name} (hash {file.content[:16]})" if file.content else name, None
        inputs.append(Input(role, text, anchor))
    settings = _settings_of(job)
    return job_summary(folder) | {
        "anchor": _anchor(folder),
        "inputs": inputs,
        "settings": settings and yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
    }


def _parts(value: Any) -> dict[str, Any] | None:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value if isinstance(value, dict) else None


def _files_in(value: Any, role: str) -> Iterator[tuple[str, File]]:
    if isinstance(value, File):
        yield role, value
    elif isinstance(value, list):
        for item in value:
            yield from _files_in(item, role)
    else:
        for name, item in (_parts(value) or {}).items():
            yield from _files_in(item, f"{role} {name}".strip())


def _settings_of(value: Any) -> Any:
    """Plain values, without the files and without what is empty."""
    if isinstance(value, File):
        return None
    if hasattr(value, "model_dump"):
        value = value.model_dump(mode="json")
    if isinstance(value, list | tuple):
        items = [item for item in map(_settings_of, value) if item not in (None, {})]
        rest = len(items) - _MOST_ITEMS
        return [*items[:_MOST_ITEMS], f"and {rest} more"] if rest > 0 else items
    if (parts := _parts(value)) is None:
        return str(value) if isinstance(value, Path) else value
    kind = {"kind": value.kind} if is_dataclass(value) and hasattr(value, "kind") else {}
    shown = {name: _settings_of(item) for name, item in parts.items() if name not in _NO_SETTINGS}
    return kind | {name: item for name, item in shown.items() if item not in (None, "", [], {})}
