"""The ways to get from features to calls. Each is one module, registered in `kinds.py`."""
