"""The `benchmark` study."""

from dentflow.studies.benchmark.study import Benchmark

__all__ = ["Benchmark"]
