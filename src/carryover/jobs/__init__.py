"""The programs that Snakemake's rules start."""
