"""A study as a Snakemake workflow: its plan, what precedes the jobs, and what follows them."""
