import pytest
from PIL import Image

from dentflow.cohort.manifest import read_manifest
from dentflow.commands.init import init_project
from dentflow.common.errors import InputError
from dentflow.common.layout import Layout

PATTERN = r"^([^_]+)_"


def tree(root, folders):
    for number, folder in enumerate(folders.split() * 2):
        (root / folder).mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(root / folder / f"P{number}_tooth.png")
    return root


def classes(project):
    rows = read_manifest(project / "manifest.csv", Layout()).rows
    assert all((project / image).exists() for image in rows["image"])
    return rows["label"].value_counts().to_dict()


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("train/a train/b valid/a Test/b", {"a": 4, "b": 4}),
        ("export/Training_set/images/a export/val/images/b", {"a": 2, "b": 2}),
        ("a/train a/test b/train b/test", {"a": 4, "b": 4}),
        ("fold1/train/a fold2/test/b", {"a": 2, "b": 2}),
        ("images/a images/b masks/a masks/b", {"a": 2, "b": 2}),
        ("a/visit1 b/scan7 b", {"a": 2, "b": 4}),
        ("test control", {"test": 2, "control": 2}),
        ("+ve -ve", {"+ve": 2, "-ve": 2}),
    ],
)
def test_the_classes_are_the_class_folders(tmp_path, folders, expected):
    init_project(tree(tmp_path, folders), None, PATTERN)
    assert classes(tmp_path) == expected


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        (".", "class folders .* or a manifest"),
        ("images", "class folders .* or a manifest"),
        ("train/images test/images", "directly in 'test', 'train'"),
        ("train/a test/a extra/b", "of a split beside 'extra'"),
        ("north/a north/b south/a south/b", "--class-level 2"),
    ],
)
def test_a_layout_without_clear_classes_is_refused(tmp_path, folders, cause):
    images = tree(tmp_path / "in", folders)
    for project, option, pattern in ((tmp_path / "new", images, PATTERN), (images, None, None)):
        with pytest.raises(InputError, match=cause):
            init_project(project, option, pattern)
        assert not (project / "study.yaml").exists()


def test_folders_of_patients_are_no_classes(tmp_path):
    for patient in ("P1", "P2"):
        (tmp_path / patient).mkdir()
        Image.new("L", (8, 8)).save(tmp_path / patient / f"{patient}_tooth.png")
    with pytest.raises(InputError, match="are patients"):
        init_project(tmp_path, None, PATTERN)


def test_the_level_of_the_classes_can_be_chosen(tmp_path):
    init_project(tree(tmp_path, "north/a north/b south/a"), None, PATTERN, class_level=2)
    assert classes(tmp_path) == {"a": 4, "b": 2}


def test_every_file_that_is_left_out_is_named(tmp_path):
    images = tree(tmp_path / "in", "a b .")
    (images / "a" / "P9_tooth.heic").write_bytes(b"picture")
    (images / "c").symlink_to(tree(tmp_path / "elsewhere", "."))
    said = init_project(tmp_path / "new", images, PATTERN)
    named = [line.split()[2].rstrip(":") for line in said if line.startswith("Left out")]
    expected = ["P2_tooth.png", "P5_tooth.png", "a/P9_tooth.heic", "c"]
    assert named == [str(images / name) for name in expected]


def test_a_start_on_phantoms_says_so(tmp_path):
    assert "phantoms" in init_project(tmp_path / "new", None, None)[0]
