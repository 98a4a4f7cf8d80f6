"""How cases become features. Each source is one module, registered in `kinds.py`."""
