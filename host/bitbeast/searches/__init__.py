"""The searches, one a module. `catalog.py` lists them."""

FAULTY = -1e9
"""The fitness of a genome with a faulty episode."""
