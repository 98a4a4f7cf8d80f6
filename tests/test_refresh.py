import pandas as pd
import pytest
from PIL import Image

from dentflow.commands.init import init_project
from dentflow.commands.refresh import refresh_manifest
from dentflow.common.errors import InputError
from dentflow.common.published import LEDGER

PATTERN = "^([^_]+)_"


def add(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(folder / f"{name}.png")


def rows(project):
    table = pd.read_csv(project / "manifest.csv", dtype=str, na_filter=False)
    return {name.removeprefix("../x/")[:-4]: tuple(cells) for name, *cells in table.to_numpy()}


@pytest.fixture
def project(tmp_path):
    add(tmp_path / "x", "a/007_1 a/2_1 a/3_1 a/4_1 b/5_1 b/6_1 b/7a_1")
    init_project(tmp_path / "study", tmp_path / "x", PATTERN)
    return tmp_path / "study"


def test_the_folders_changes_arrive_and_the_users_edits_stay(project):
    edited = (
        "Image;Patient ID;label;note\n..\\x\\a\\007_1.png;7;a;zeros lost\n../x/a/2_1.png;2;c;mine\n"
        "../x/a/3_1.png;3;a;moves\n../x/b/5_1.png;5;bee;\n../x/b/6_1.png;6;bee;vanishes\n"
        "../x/b/7a_1.png;7a;bee;1,5\n"
    )
    (project / "manifest.csv").write_text(edited)
    images = project.with_name("x")
    add(images, "a/007_2 b/8_1")
    for name in ("2_1.png", "3_1.png", "4_1.png"):
        (images / "a" / name).rename(images / "b" / name)
    (images / "b" / "6_1.png").unlink()
    said = "\n".join(refresh_manifest(project))
    assert rows(project) == {
        "..\\x\\a\\007_1": ("7", "a", "zeros lost"),
        "b/2_1": ("2", "c", "mine"),
        "b/3_1": ("3", "bee", "moves"),
        "b/5_1": ("5", "bee", ""),
        "b/7a_1": ("7a", "bee", "1,5"),
        "a/007_2": ("7", "a", ""),
        "b/8_1": ("8", "bee", ""),
    }
    assert "6_1.png" in said and (project / "manifest-before-1.csv").read_text() == edited
    assert "is up to date" in refresh_manifest(project)[-1]
    assert not (project / "manifest-before-2.csv").exists()


def test_results_beside_the_class_folders_are_no_class(tmp_path):
    add(tmp_path, "a/1_1 b/2_1")
    init_project(tmp_path, None, PATTERN)
    add(tmp_path, "b/3_1 results/s/paper/figures/roc_1 calls/radiographs/1_1")
    (tmp_path / "results" / "_jobs").mkdir()
    (tmp_path / "calls" / LEDGER).touch()
    assert len(refresh_manifest(tmp_path)) == 3 and set(rows(tmp_path)) == {
        "a/1_1",
        "b/2_1",
        "b/3_1",
    }
    assert len(refresh_manifest(tmp_path)) == 1


def test_an_absent_folder_removes_nothing(project):
    before = rows(project)
    project.with_name("x").rename(project.with_name("unmounted"))
    with pytest.raises(InputError, match="does not exist"):
        refresh_manifest(project)
    assert rows(project) == before


def test_a_manifest_without_a_record_needs_the_options_once(project):
    (project / ".manifest-scan.json").unlink()
    add(project.with_name("x"), "b/8_1")
    with pytest.raises(InputError, match="give --images"):
        refresh_manifest(project)
    refresh_manifest(project, project.with_name("x"), PATTERN)
    add(project.with_name("x"), "b/9_1")
    refresh_manifest(project)
    assert len(rows(project)) == len(pd.read_csv(project / "manifest.csv")) == 9
