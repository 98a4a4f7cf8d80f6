from dataclasses import asdict

from dentflow.cnn.bank import open_source
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.resume import Resume
from dentflow.cnn.train import Examples, train_network
from dentflow.common.files import write_json
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases
from dentflow.jobs.networks import Train


def main(job: Train, workspace: Workspace) -> None:
    device = choose_device(workspace.require_gpu, workspace.threads)
    network = Network.pretrained(
        job.pretrained.path, job.training.unfreeze, device, job.training.bfloat16
    )
    train, validation = (
        Examples(list(cases["key"]), list(cases["label"]), job.objective)
        for cases in (read_cases(job.train), read_cases(job.validation))
    )
    resume = Resume(workspace.folder, network.training_precision)
    source = open_source(network, *job.activations.locate())
    epochs = train_network(
        source, job.classes, train, validation, job.training, job.run.seed, resume
    )
    network.save(workspace.folder / "weights.safetensors")
    write_json(workspace.folder / "history.json", [asdict(job.run) | epoch for epoch in epochs])
    resume.discard()
