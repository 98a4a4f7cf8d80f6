from dentflow.cnn.device import choose_device
from dentflow.cnn.passes import batches, in_passes
from dentflow.cnn.pool import IMAGES_PER_PASS, Pooler, stored
from dentflow.cnn.vectors import Vectors, join_by_name, save_vectors
from dentflow.common.console import progress
from dentflow.common.paths import NATIVE
from dentflow.images.regions import cropped
from dentflow.images.store import PixelStore, at_size
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases
from dentflow.jobs.networks import Pool


def main(job: Pool, workspace: Workspace) -> None:
    device = choose_device(workspace.require_gpu, workspace.threads)
    pooler = Pooler.load({name: f.path for name, f in job.weights.items()}, job.layers, device)
    cases, native, parts = read_cases(job.images), PixelStore(job.pixels, NATIVE), []

    def vectors_of(samples: list[str]) -> dict[str, Vectors]:
        some, regions = cases.loc[samples], None
        if "box" in some:
            regions = at_size(list(map(cropped, map(native.load, some["key"]), some["box"])))
        return pooler(samples, stored(job.pixels, some["key"]), regions)[0]

    passes = list(batches(list(cases.index), IMAGES_PER_PASS[device.type]))
    for samples in progress(passes, "Frozen features", len(passes)):
        parts += in_passes(vectors_of, samples, len(samples))
    save_vectors(workspace.folder / "vectors.npz", join_by_name(parts))
