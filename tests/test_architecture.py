import re
from graphlib import TopologicalSorter

from support import ROOT

PACKAGE = ROOT / "src" / "dentflow"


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
    assert "studies" in stages["report"]
    for graph in (modules, stages):
        TopologicalSorter(graph).prepare()  # raises an error that names the cycle


def test_imports_have_the_form_that_the_code_digest_follows():
    other_form = r"^\s*(import dentflow|from \.|from dentflow import (?!__version__))"
    for path in [*PACKAGE.rglob("*.py"), *(ROOT / "workflow" / "scripts").glob("*.py")]:
        assert not re.search(other_form, path.read_text(encoding="utf-8"), re.MULTILINE), path
