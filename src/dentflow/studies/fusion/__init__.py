"""The `fusion` study."""

from dentflow.studies.fusion.study import Fusion

__all__ = ["Fusion"]
