"""The work behind `dentflow init`, `check` and `run`."""
