"""Classifiers on tables of features: fitting, tuning, explaining and storing them."""
