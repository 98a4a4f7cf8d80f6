import sys
from pathlib import Path

from dentflow.config import parse_config
from dentflow.common.errors import InputError
from dentflow.common.yamlfile import read_yaml

ROOT = Path(workflow.basedir)

# The demo is no `configfile:` default, since Snakemake would merge a user's config into it.
CONFIG_FILES = [Path(path) for path in workflow.config_settings.configfiles]
CONFIG_FILE = CONFIG_FILES[0] if CONFIG_FILES else ROOT / "config" / "demo.yaml"
try:
    CONFIG = parse_config(read_yaml(CONFIG_FILE) | config, CONFIG_FILE)
except InputError as error:
    raise WorkflowError(str(error)) from None
