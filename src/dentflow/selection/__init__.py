"""Bootstrap stability selection."""

from dentflow.selection.selector import BootstrapSelector

__all__ = ["BootstrapSelector"]
