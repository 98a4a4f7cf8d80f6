"""The work behind `dentflow init`, `check`, `run` and `extract`."""
