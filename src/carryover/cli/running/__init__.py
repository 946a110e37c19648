"""What `carryover run` does: it starts Snakemake, shows its progress and reports failures."""
