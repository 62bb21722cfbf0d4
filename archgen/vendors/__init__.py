"""Each vendor's own code, behind the interface in `interface.py`."""
