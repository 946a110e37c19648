"""Snakemake's own command, in a process that starts as quickly as carryover's others."""

from carryover.jobs.processes import start_process

if __name__ == "__main__":
    start_process()

    from snakemake.cli import main

    main()
