"""The docs' examples run, their commands parse, and they name every key."""

import re
import shlex

import pytest
import typer
import yaml
from support import ROOT

from dentflow.commands.cli import app
from dentflow.pipeline.load import parse_config
from dentflow.pipeline.schema import config_schema

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = rf"^```{language}\n(.*?)^```"
    return [own for page in PAGES for own in re.findall(pattern, page.read_text(), re.M | re.S)]


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split()[1])
def test_python_examples_print_a_number(code, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert float(capsys.readouterr().out) > 0.5


def test_commands_have_only_known_options():
    lines = [shlex.split(line, comments=True) for own in blocks("sh") for line in own.splitlines()]
    commands = typer.main.get_command(app).commands
    used = [words[1:] for words in lines if words[0] == "dentflow"]
    assert {name for name, *_ in used} >= {"init", "check", "run", "predict", "extract", "clean"}
    for name, *arguments in used:
        commands[name].make_context(name, arguments)


def test_config_examples_are_valid(tmp_path):
    examples = [raw for raw in map(yaml.safe_load, blocks("yaml")) if "cohorts" in raw]
    assert examples
    for raw in examples:
        study = {"kind": "signature", "cohort": next(iter(raw["cohorts"])), "positive": "1"}
        parse_config({"studies": {"s": study}} | raw, tmp_path / "study.yaml")


def test_the_config_page_names_every_key():
    schema, page = config_schema(), (ROOT / "docs" / "config.md").read_text()
    keys = {key for own in [schema, *schema["$defs"].values()] for key in own["properties"]}
    assert not keys - set(re.findall(r"\w+", page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", own).replace(" ", "-") for own in titles]
