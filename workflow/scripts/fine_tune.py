from dataclasses import asdict

from dentflow.cnn.device import choose_device
from dentflow.cnn.finetune import fine_tune
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.train import Examples
from dentflow.common.files import write_json
from dentflow.images.store import PixelStore
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases
from dentflow.jobs.networks import FineTune


def main(job: FineTune, workspace: Workspace) -> None:
    device, folder = choose_device(workspace.require_gpu, workspace.threads), workspace.folder
    network, train = Tapped(job.pretrained.path, [job.last_layer], device), read_cases(job.train)
    pixels = PixelStore(job.pixels, network.backbone.image_size)
    examples = Examples(list(train["key"]), list(train["label"]), job.objective)
    history = fine_tune(network, pixels, examples, job.settings, job.run.seed, folder)
    network.save(folder / "weights.safetensors")
    write_json(folder / "history.json", [asdict(job.run) | epoch for epoch in history])
