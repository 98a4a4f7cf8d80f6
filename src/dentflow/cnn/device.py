"""Where and in what precision networks run."""

import os

import torch

from dentflow.errors import InputError


def choose_device(require_gpu: bool = False, threads: int = 1) -> torch.device:
    """CUDA when present, else the CPU; either way set up for repeatable results."""
    torch.set_num_threads(threads)
    if torch.cuda.is_available():
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        return torch.device("cuda")
    if require_gpu:
        raise InputError(
            f"require_gpu is set, but torch {torch.__version__} sees no CUDA device here. "
            "Run on a GPU node, or pass `--config require_gpu=false` to use the CPU."
        )
    return torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, enabled=device.type == "cuda")
