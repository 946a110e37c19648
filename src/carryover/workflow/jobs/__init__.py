"""The programs that Snakemake's rules start, one for each rule."""
