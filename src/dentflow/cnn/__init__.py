"""Networks: loading, training, scoring and explaining. Imports no workflow or config code."""
