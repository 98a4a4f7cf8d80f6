"""The state of an unfinished training, kept after each epoch so that a killed job can go on."""

import io
import time
from dataclasses import dataclass, field
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from dentflow.common.files import atomic

_GPU_SECONDS_BETWEEN_SAVES = 30  # there, an epoch can take less time than writing its state


@dataclass
class Resume:
    """`folder` is the job's own. A state of another `precision` is never taken."""

    folder: Path
    precision: str
    saved_at: float = field(default_factory=time.monotonic)

    @property
    def path(self) -> Path:
        return self.folder / f".unfinished-{self.precision}.pt"

    def save(self, state: dict[str, Any], device: torch.device) -> None:
        if device.type == "cuda" and time.monotonic() < self.saved_at + _GPU_SECONDS_BETWEEN_SAVES:
            return
        self.saved_at = time.monotonic()
        content = io.BytesIO()  # writing to a file itself, torch hides that a disk is full
        torch.save(state | {"random": generator(device).get_rng_state()}, content)
        with atomic(self.path) as temporary:
            temporary.write_bytes(content.getbuffer())

    def load(self, device: torch.device) -> dict[str, Any] | None:
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, UnpicklingError):  # none, or a damaged one
            return None
        generator(device).set_rng_state(state.pop("random"))
        return state

    def discard(self) -> None:
        for path in self.folder.glob("*unfinished-*.pt"):
            path.unlink()


def generator(device: torch.device) -> Any:
    return torch.cuda if device.type == "cuda" else torch
