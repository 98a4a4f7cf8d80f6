"""The `signature` study."""

from dentflow.studies.signature.study import Signature

__all__ = ["Signature"]
