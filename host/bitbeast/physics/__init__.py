"""Robots as data, the engines that step them, and records of how they moved."""
