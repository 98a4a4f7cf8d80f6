"""With this folder on PYTHONPATH, a local run's jobs build their figures but draw none."""

import sys

if "serve" in sys.orig_argv:
    from matplotlib.figure import Figure

    Figure.draw = lambda *_: None
