"""What a study predicts. Each kind of target is one module, registered in `kinds.py`."""
