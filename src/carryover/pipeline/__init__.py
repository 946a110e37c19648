"""What surrounds Snakemake: planning, checking stored runs, publishing and DVC stages."""
