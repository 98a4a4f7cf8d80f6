import numpy as np
import pandas as pd

from dentflow.arms.saved import SavedModel
from dentflow.arms.stack import Stack
from dentflow.cnn.device import choose_device
from dentflow.cnn.passes import in_passes
from dentflow.cnn.pool import IMAGES_PER_PASS, Pooler, heat_maps, stored
from dentflow.common.files import atomic
from dentflow.jobs.fits import Explain
from dentflow.jobs.job import Workspace
from dentflow.jobs.listings import read_cases


def main(job: Explain, workspace: Workspace) -> None:
    saved, device = (
        SavedModel.load(job.model.path),
        choose_device(workspace.require_gpu, workspace.threads),
    )
    fit = Stack.load(job.model.path, saved)[1]
    heads = fit.image_heads
    pooler = Pooler.load({name: f.path for name, f in job.weights.items()}, saved.layers, device)
    calls = pd.read_parquet(job.predictions.path).drop_duplicates("sample_id")
    cases = read_cases(job.test).join(calls.set_index("sample_id")["predicted"]).sort_values("key")
    # Each call takes its turn, so that rare classes are among them.
    cases = cases.loc[cases.groupby("predicted").cumcount().nsmallest(job.most).index]

    def maps_of(samples: list[str]) -> np.ndarray:
        _, evidence = pooler(samples, stored(job.pixels, cases.loc[samples, "key"]), heads=heads)
        return heat_maps(fit.target.support(evidence))

    maps = in_passes(maps_of, list(cases.index), IMAGES_PER_PASS[device.type])
    with atomic(workspace.folder / "maps.npz") as temporary:
        np.savez(temporary, sample_id=list(cases.index), maps=np.concatenate(maps))
