"""The state of an unfinished training, kept after each epoch so that a killed job can go on."""

import io
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from dentflow.common.files import atomic


@dataclass(frozen=True)
class Resume:
    """`folder` is the job's own. A state of another `precision` is never taken."""

    folder: Path
    precision: str

    @property
    def path(self) -> Path:
        return self.folder / f".unfinished-{self.precision}.pt"

    def save(self, state: dict[str, Any], device: torch.device) -> None:
        content = io.BytesIO()  # writing to a file itself, torch hides that a disk is full
        torch.save(state | {"random": _generator(device).get_rng_state()}, content)
        with atomic(self.path) as temporary:
            temporary.write_bytes(content.getbuffer())

    def load(self, device: torch.device) -> dict[str, Any] | None:
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, UnpicklingError):  # none, or a damaged one
            return None
        _generator(device).set_rng_state(state.pop("random"))
        return state

    def discard(self) -> None:
        for path in self.folder.glob("*unfinished-*.pt"):
            path.unlink()


def _generator(device: torch.device) -> Any:
    return torch.cuda if device.type == "cuda" else torch
