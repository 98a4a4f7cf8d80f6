"""Splitting by patient."""
