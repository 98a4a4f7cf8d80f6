"""Run a workflow script with this copy of dentflow, in whatever Python started this file.

PYTHONPATH would do that too, but for an installed dentflow it would also show the host's packages
to a conda environment, and hide what the environment lacks.
"""

import gc
import runpy
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    gc.disable()  # imports make little garbage, and looking for it slows them; run_job ends this
    spec = PathFinder.find_spec("dentflow", [str(Path(__file__).parents[2])])
    assert spec and spec.loader
    sys.modules["dentflow"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["dentflow"])
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
