"""The kinds of generated cohort."""

from collections.abc import Callable
from pathlib import Path

from dentflow.phantoms.jaws import write_jaw_cohort
from dentflow.phantoms.teeth import write_tooth_cohort

WRITERS: dict[str, Callable[..., Path]] = {"teeth": write_tooth_cohort, "jaws": write_jaw_cohort}
