from dentflow.cnn.backbone import save_weights
from dentflow.cnn.pretrained import fetch_backbone
from dentflow.jobs.job import Workspace
from dentflow.jobs.networks import FetchWeights


def main(job: FetchWeights, workspace: Workspace) -> None:
    backbone, weights = fetch_backbone(job.pretrained, job.local.path if job.local else None)
    save_weights(workspace.folder / "weights.safetensors", backbone, weights)
