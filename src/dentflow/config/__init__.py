"""The validated configuration."""

from dentflow.config.load import load_config, parse_config
from dentflow.config.root import Config

__all__ = ["Config", "load_config", "parse_config"]
