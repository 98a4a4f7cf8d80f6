"""`model.json`, which ties a saved model's files together. Each fold has one too."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dentflow.common.errors import InputError, check_format, refuse
from dentflow.common.files import content_hash, read_json, write_json
from dentflow.common.paths import slug

FORMAT_VERSION = 2
MODEL_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
CLASSIFIER_FILE = "classifier.safetensors"
NOVELTY_FILE = "novelty.safetensors"
_ARMS_OF_FORMAT_1 = {"benchmark": "network", "fusion": "tuned", "signature": "selected"}


def weights_files(titles: Collection[str]) -> dict[str, str]:
    """What a study's `model` folder calls each of its networks' weights."""
    return {t: f"{slug(t)}.safetensors" if len(titles) > 1 else WEIGHTS_FILE for t in titles}


@dataclass(frozen=True)
class SavedModel:
    kind: str  # of its study
    source: str
    arm: str = ""
    target: str = ""
    target_settings: dict[str, Any] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    cohort_classes: list[str] = field(default_factory=list)  # before any were set against one
    calibration: dict[str, Any] = field(default_factory=dict)
    networks: dict[str, str] = field(default_factory=dict)  # weights, relative to this file
    layers: dict[str, list[str]] = field(default_factory=dict)  # that are pooled, by network
    tta: bool = False
    tta_views: list[str] = field(default_factory=list)
    blend: list[float] = field(default_factory=list)
    masks: dict[str, Any] | None = None
    recipe: dict[str, Any] | None = None
    checksums: dict[str, str] = field(default_factory=dict)  # of its other files
    # What it was trained on: hashes of content, and for a table the columns that they cover.
    seen: list[str] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)
    table_columns: list[str] = field(default_factory=list)
    synthetic: bool = False
    # How its cohort was read, and so how new cases are.
    columns: dict[str, str] = field(default_factory=dict)
    label_columns: list[str] = field(default_factory=list)
    merged_labels: dict[str, list[str]] = field(default_factory=dict)
    patient_pattern: str | None = None
    cuts_boxes: bool = False  # if a manifest has them
    was_cut: bool = False  # its own cases were

    def save(self, folder: Path) -> None:
        write_json(folder / MODEL_FILE, {"format": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> "SavedModel":
        path = folder / MODEL_FILE
        if not path.is_file():
            raise InputError(f"{folder} has no {MODEL_FILE}; give a study's `model` folder")
        try:
            stored = read_json(path)
            version = stored.pop("format")
            check_format(path, version, FORMAT_VERSION)
            return cls(**_from_format_1(stored) if version == 1 else stored)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged: {error}") from None

    def check_files(self, folder: Path) -> None:
        problems = []
        for name, checksum in self.checksums.items():
            if not (folder / name).is_file():
                problems.append(f"{name} is missing")
            elif content_hash(folder / name) != checksum:
                problems.append(f"{name} is damaged, or is another model's")
        refuse(f"the model in {folder} cannot be used", problems)


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    source = "radiomics" if stored["recipe"] else "table"
    return stored | {
        "source": "backbone" if stored["networks"] else source,
        "tta_views": ["mirror", "turn_left", "turn_right", "brighter"],
        "arm": _ARMS_OF_FORMAT_1[stored["kind"]],
        "target": "multiclass" if stored["calibration"]["threshold"] is None else "binary",
    }
