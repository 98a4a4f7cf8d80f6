"""The state of an unfinished training, kept after each epoch so that a killed job can go on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from dentflow.common.files import atomic


@dataclass(frozen=True)
class Resume:
    """`fingerprint` covers all that the training depends on; another's state is never taken."""

    folder: Path
    fingerprint: str

    @property
    def path(self) -> Path:
        return self.folder / f"unfinished-{self.fingerprint}.pt"

    def save(self, state: dict[str, Any], device: torch.device) -> None:
        with atomic(self.path) as temporary, temporary.open("wb") as file:
            torch.save(state | {"random": _generator(device).get_rng_state()}, file)

    def load(self, device: torch.device) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        _generator(device).set_rng_state(state.pop("random"))
        return state

    def discard(self) -> None:
        for path in self.folder.glob("*unfinished-*.pt"):
            path.unlink()


def _generator(device: torch.device) -> Any:
    return torch.cuda if device.type == "cuda" else torch
