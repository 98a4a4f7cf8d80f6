"""Where and in what precision networks run."""

import os

import torch

from dentflow.common.errors import InputError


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


def has_bfloat16(device: torch.device) -> bool:
    """Whether this is a CPU with instructions for it. Emulated, it is slower than float32."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device, bfloat16: bool) -> torch.autocast:
    """Always float16 on CUDA; on a CPU, bfloat16 if asked for."""
    return torch.autocast(device.type, enabled=device.type == "cuda" or bfloat16)


def precision_name(device: torch.device, bfloat16: bool) -> str:
    return "float16" if device.type == "cuda" else "bfloat16" if bfloat16 else "float32"
