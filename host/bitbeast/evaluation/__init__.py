"""Plays and scores episodes: the rollout, and the processes that share them."""
