from pathlib import Path

from dentflow.cnn.backbone import fetch_backbone, save_weights
from dentflow.pipeline.job import run_job


def main(pretrained: Path, name: str, image_size: int, local: str | None) -> None:
    save_weights(pretrained, *fetch_backbone(name, image_size, Path(local) if local else None))


run_job(main)
