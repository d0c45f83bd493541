"""The searches, one a module. `catalog.py` lists them."""
