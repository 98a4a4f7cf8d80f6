"""Synthetic cohorts, for the demo and the tests. They say nothing about real patients."""
