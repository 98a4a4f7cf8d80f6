"""From predictions to metrics, intervals and comparisons."""
