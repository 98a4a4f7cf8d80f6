"""What a report shows of each way of scoring. Each is one module, registered in `kinds.py`."""
