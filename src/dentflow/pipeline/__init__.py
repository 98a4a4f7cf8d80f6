"""From a config to a plan, and running it. Nothing here imports Snakemake."""
