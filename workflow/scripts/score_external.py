import tempfile
from pathlib import Path

from dentflow.common.files import write_json
from dentflow.common.results import write_table
from dentflow.jobs.external import ScoreExternal
from dentflow.jobs.job import Workspace
from dentflow.model.external import score_external
from dentflow.model.model import Model
from dentflow.model.package import write_final_model


def main(job: ScoreExternal, workspace: Workspace) -> None:
    # The published model comes later, since its card quotes these scores.
    with tempfile.TemporaryDirectory(dir=workspace.folder) as temporary:
        folder = Path(temporary, "model")
        write_final_model(job.model, folder)
        rows, cases = score_external(job, Model(folder), workspace.threads)
    write_table(rows, workspace.folder / "predictions.parquet")
    write_json(workspace.folder / "cases.json", cases.to_dict("records"))
