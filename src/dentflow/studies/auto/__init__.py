"""The `auto` study."""

from dentflow.studies.auto.study import Auto

__all__ = ["Auto"]
