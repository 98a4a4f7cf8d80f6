"""The metrics of each way of scoring. To add one, list it in its set; `metrics.py` has the sets."""
