"""`model.json`, which ties a saved model's files together. Each fold has one too."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dentflow.common.errors import InputError, check_format
from dentflow.common.files import read_json, write_json

FORMAT_VERSION = 1
MODEL_FILE = "model.json"
CLASSIFIER_FILE = "classifier.safetensors"
NOVELTY_FILE = "novelty.safetensors"


@dataclass(frozen=True)
class SavedModel:
    kind: str
    classes: list[str]
    calibration: dict[str, Any] = field(default_factory=dict)
    networks: dict[str, str] = field(default_factory=dict)  # weights, relative to this file
    tta: bool = False
    masks: dict[str, Any] | None = None
    recipe: dict[str, Any] | None = None
    # What it was trained on: hashes of content, and for a table the columns that they cover.
    seen: list[str] = field(default_factory=list)
    fingerprints: list[str] = field(default_factory=list)
    table_columns: list[str] = field(default_factory=list)
    synthetic: bool = False

    def save(self, folder: Path) -> None:
        write_json(folder / MODEL_FILE, {"format": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, folder: Path) -> "SavedModel":
        path = folder / MODEL_FILE
        if not path.is_file():
            raise InputError(f"{folder} has no {MODEL_FILE}; give a study's `model` folder")
        try:
            stored = read_json(path)
            check_format(path, stored.pop("format"), FORMAT_VERSION)
            return cls(**stored)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
