"""`dentflow.load_model`."""

from os import PathLike

from dentflow.model.model import Model


def load_model(folder: str | PathLike[str]) -> Model:
    """Open a study's `model` folder, or one fold's. Call `predict` on the result."""
    return Model(folder)
