"""The tasks. Each says what an episode is, and what counts as good. `catalog.py` lists them."""
