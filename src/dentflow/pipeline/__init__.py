"""What the workflow's rules and scripts need, beyond the science. Never imports snakemake."""
