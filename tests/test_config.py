import json

import jsonschema
import pytest
import yaml
from support import ROOT

from dentflow.common.errors import InputError
from dentflow.pipeline.load import load_config, parse_config
from dentflow.pipeline.schema import config_schema


def config(**study):
    study = {"kind": "benchmark", "cohort": "teeth", "models": ["a", "b"]} | study
    return {"cohorts": {"teeth": {"manifest": "data/m.csv"}}, "studies": {"s": study}}


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_are_valid(path):
    assert load_config(path).studies
    jsonschema.validate(yaml.safe_load(path.read_text()), config_schema())


def test_the_stored_schema_is_current():
    assert json.loads((ROOT / "config" / "schema.json").read_text()) == config_schema()


def test_paths_start_at_the_config_file(tmp_path):
    parsed = parse_config(config(), tmp_path / "study.yaml")
    assert parsed.output == tmp_path / "results"
    assert parsed.cohorts["teeth"].manifest == tmp_path / "data" / "m.csv"


def test_a_model_overrides_single_settings_of_its_study(tmp_path):
    models = ["a", {"name": "b", "training": {"patience": 9}}]
    raw = config(models=models, image_size=64, training={"head_epochs": 1})
    first, second = parse_config(raw, tmp_path).studies["s"].models
    assert (first.image_size, first.training.head_epochs, first.training.patience) == (64, 1, 4)
    assert (second.image_size, second.training.head_epochs, second.training.patience) == (64, 1, 9)


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (config() | {"ouput": "x"}, "did you mean `output`"),
        (config(protocol=["internal"]), "did you mean `protocols`"),
        (config(training={"head_epoch": 1}), "did you mean `head_epochs`"),
        (config(training={"batch_size": 0}), "batch_size"),
        (config(cohort="teth"), "'teeth'"),
        (config(models=["a", "a"]), "alias"),
        (config(positive=True), "put it in quotes"),
    ],
)
def test_a_mistake_is_named_once(tmp_path, raw, message):
    with pytest.raises(InputError) as refusal:
        parse_config(raw, tmp_path / "c.yaml")
    assert str(refusal.value).count(message) == 1


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1\nseed: 2\n")
    with pytest.raises(InputError, match="line 2 repeats"):
        load_config(tmp_path / "c.yaml")
