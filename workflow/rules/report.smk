"""From logs to fits, from runs to tables, and from tables to figures, LaTeX and the page."""

SHOWN = {
    "tables": lambda folder: report([folder / "summary.csv", folder / "claims.csv"], category="Tables"),
    "page": lambda folder: report(folder / "report.html", category="Page"),
    **dict.fromkeys(
        ["figures", "own_figure"],
        lambda folder: report(
            directory(folder / "figures"), patterns=["{name}.png"], category="Figures"
        ),
    ),
}

for job in STUDIES.product_jobs:

    rule:
        name:
            job.name
        input:
            ancient(job.inputs),
        output:
            made=job.folder / MADE,
            shown=SHOWN.get(job.kind, lambda folder: [])(job.folder),
        log:
            job.log,
        params:
            arguments=[job.kind, *job.arguments],
        priority: 3 if job.kind == "fit" else 0
        resources:
            mem_mb=4000 if job.kind == "fit" else 2000,
            runtime=20,
        shell:
            "{PYTHON:q} -P -m carryover.workflow.jobs.product {output.made:q} {log:q} "
            "{params.arguments:q} > {log:q} 2>&1"
