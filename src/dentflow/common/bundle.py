"""Where the workflow's files are: inside an installed package, or around a checkout's."""

from dentflow.common.digests import PACKAGE

ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent.parent
SCRIPTS = ROOT / "workflow" / "scripts"
