from pathlib import Path
from typing import Any

from dentflow.cnn.bank import open_source
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.resume import Resume
from dentflow.cnn.settings import NetworkSettings
from dentflow.cnn.train import Examples, train_network
from dentflow.common.digests import digest
from dentflow.common.files import content_hash, read_json, write_json
from dentflow.pipeline.job import run_job


def main(
    pretrained: Path,
    bank: Path,
    fit: Path,
    weights: Path,
    history: Path,
    pixels: str,
    run: dict[str, Any],
    network: dict[str, Any],
    code: str,
    require_gpu: bool,
    threads: int,
) -> None:
    settings, parts = NetworkSettings.from_dict(network), read_json(fit)
    device = choose_device(require_gpu, threads)
    model = Network.pretrained(
        pretrained, settings.training.unfreeze, device, settings.training.bfloat16
    )
    source = open_source(model, Path(pixels), settings.augmentation, read_json(bank))
    train, validation = (
        Examples(parts[r]["key"], parts[r]["label"]) for r in ("train", "validation")
    )
    title = "{model}, {protocol} fold {fold}, seed {seed}:".format(**run)
    depends_on = [parts, network, content_hash(pretrained), code, model.training_precision]
    resume = Resume(weights.parent, digest(depends_on))
    epochs = train_network(
        source, parts["classes"], train, validation, settings.training, run["seed"], title, resume
    )
    model.save(weights)
    write_json(history, [run | epoch for epoch in epochs])
    resume.discard()


run_job(main)
