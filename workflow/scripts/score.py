import pandas as pd

from dentflow.arms.features import Features, NetworkOutput
from dentflow.arms.fitting import fit_fold
from dentflow.cnn.bank import open_source
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.score import describe_images
from dentflow.jobs.fits import Score
from dentflow.jobs.job import Workspace
from dentflow.splits.fold import Fold


def main(job: Score, workspace: Workspace) -> None:
    ((title, weights),) = job.weights.items()
    network = Network.trained(weights.path, choose_device(workspace.require_gpu, workspace.threads))
    fold = Fold(job.target, *job.cases.read())
    # The final fit has no test cases. Its training cases show what a usual image is like.
    keys = fold.everyone[len(fold.train) :] if len(fold.test) else fold.everyone
    described = describe_images(open_source(network, *job.activations.locate()), list(keys))
    described.save(workspace.folder / "described.npz", list(keys.index))
    features = Features(networks={title: NetworkOutput(described, pd.DataFrame(index=keys.index))})
    fit_fold(
        job.arms,
        features,
        fold,
        job.run,
        job.saved,
        {title: weights.path},
        job.explain,
        workspace.folder,
    )
