from dentflow.cnn.bank import open_source
from dentflow.cnn.described import Described
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.score import describe_images
from dentflow.jobs.job import Workspace
from dentflow.jobs.networks import Embed


def main(job: Embed, workspace: Workspace) -> None:
    network = Network.trained(
        job.weights.path, choose_device(workspace.require_gpu, workspace.threads)
    )
    source = open_source(network, *job.activations.locate())
    views = open_source(network, *job.test_time_views.locate()) if job.test_time_views else None
    train, validation, test = job.cases.read()
    # Test-time views are for the cases that a classifier scores, not for those it learns from.
    parts = [
        describe_images(source, list(train["key"])),
        describe_images(source, [*validation["key"], *test["key"]], views),
    ]
    samples = [*train.index, *validation.index, *test.index]
    Described.joined(parts).save(workspace.folder / "described.npz", samples)
