from dataclasses import asdict
from pathlib import Path

from dentflow.cnn.bank import build_banks
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.sources import Bank, Stream
from dentflow.cnn.vectors import LAST_LAYER, Vectors, save_vectors
from dentflow.common.digests import code_digest, digest
from dentflow.common.files import content_hash, write_json
from dentflow.images.store import PixelStore
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases
from dentflow.jobs.networks import FillBank


def main(job: FillBank, workspace: Workspace) -> None:
    device = choose_device(workspace.require_gpu, workspace.threads)
    network = Network.pretrained(job.pretrained.path, job.unfreeze, device, job.bfloat16)
    store = PixelStore(job.pixels, network.backbone.image_size)
    made_from = [
        content_hash(job.pretrained.path),
        job.unfreeze,
        code_digest(Path(__file__)),
        network.training_precision,
    ]
    banks = [
        Bank(network, store, views, job.cache / digest([*made_from, views.purpose, asdict(views)]))
        for views in job.views
    ]
    images = read_cases(job.images)["key"]
    keys = sorted(set(images))
    built = banks if build_banks(banks, keys, job.most_gb, workspace.threads) else []
    write_json(
        workspace.folder / "bank.json",
        {bank.augmentation.purpose: str(bank.folder) for bank in built},
    )
    source = built[0] if built else Stream(network, store, job.views[0])
    embeddings = source.plain_embeddings(list(images))
    vectors = Vectors(list(images.index), embeddings, [embeddings.shape[1]])
    save_vectors(workspace.folder / "vectors.npz", {LAST_LAYER: vectors})
