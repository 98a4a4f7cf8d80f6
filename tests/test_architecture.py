import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

from support import ROOT

from dentflow.common.digests import LIBRARIES

PACKAGE = ROOT / "src" / "dentflow"
SOURCES = [*PACKAGE.rglob("*.py"), *(ROOT / "workflow" / "scripts").glob("*.py")]
# They carry values from place to place, or check them, and compute none.
PLUMBING = {
    *("jinja2", "joblib", "pandas", "psutil", "pyarrow", "pydantic", "pydantic_core"),
    *("safetensors", "torchxrayvision", "tqdm", "typer", "yaml", "docx"),
}


def imports():
    """Each module's imports of dentflow modules, also those inside functions."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")
        source = path.read_text(encoding="utf-8")
        found[name] = set(re.findall(r"^\s*from dentflow\.([\w.]+) import", source, re.MULTILINE))
    return found


def test_neither_modules_nor_stages_import_each_other_in_a_circle():
    modules, stages = imports(), {}
    for module, used in modules.items():
        stage = module.partition(".")[0]
        stages.setdefault(stage, set()).update({name.partition(".")[0] for name in used} - {stage})
    assert "report" in stages["studies"] and "model" in stages["report"] and not stages["common"]
    for graph in (modules, stages):
        TopologicalSorter(graph).prepare()  # raises an error that names the cycle


def test_imports_have_the_form_that_a_jobs_key_follows():
    other_form = r"^\s*(import dentflow|from \.|from dentflow import (?!__version__))"
    for path in SOURCES:
        assert not re.search(other_form, path.read_text(encoding="utf-8"), re.MULTILINE), path


def test_each_library_is_declared_and_is_in_the_keys_unless_it_is_plumbing():
    pattern = re.compile(r"^\s*(?:from (\w+)[\w.]* import|import (\w+)[\w. ]*$)", re.MULTILINE)
    used = {"".join(names) for path in SOURCES for names in pattern.findall(path.read_text())}
    used -= {*sys.stdlib_module_names, "dentflow"}
    assert used == PLUMBING | LIBRARIES.keys()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    provided = packages_distributions()
    for module in used - {"pydantic_core", "radiomics", "torchxrayvision"}:
        assert declared & {name.lower().replace("_", "-") for name in provided[module]}, module


def test_only_its_own_package_asks_for_the_kind_of_a_study_or_a_target():
    kinds = "auto|benchmark|fusion|signature|binary|multiclass"
    asking = rf"""kind (==|!=|in) \(?"({kinds})"|isinstance\([^)]*(?i:{kinds})\b"""
    for path in [*SOURCES, ROOT / "Snakefile", *(ROOT / "workflow" / "rules").iterdir()]:
        assert not re.search(asking, path.read_text(encoding="utf-8")), path
