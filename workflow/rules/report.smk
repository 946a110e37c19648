"""From runs to tables, and from tables to figures, LaTeX and the page."""


rule tables:
    input:
        ancient(STUDY.manifests),
    output:
        made=PRODUCTS.tables / MADE,
        summary=report(PRODUCTS.tables / "summary.csv", category="Tables"),
        claims=report(PRODUCTS.tables / "claims.csv", category="Tables"),
    log:
        PRODUCTS.log(PRODUCTS.tables),
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        arguments=["tables", PRODUCTS.index, PLAN.results, PRODUCTS.tables],
    shell:
        MAKE_PRODUCT


DRAWN = [("figures", *item) for item in PRODUCTS.groups.items()]
DRAWN += [("own_figure", *item) for item in PRODUCTS.own_figures.items()]

for job, label, folder in DRAWN:

    rule:
        name:
            PRODUCTS.log(folder).stem.replace("-", "_")
        input:
            ancient(PRODUCTS.tables / MADE),
        output:
            made=folder / MADE,
            figures=report(
                directory(folder / "figures"), patterns=["{name}.png"], category="Figures"
            ),
        log:
            PRODUCTS.log(folder),
        params:
            arguments=[job, label, PRODUCTS.index, PRODUCTS.tables, folder],
        resources:
            mem_mb=2000,
            runtime=20,
        shell:
            MAKE_PRODUCT


use rule tables as latex with:
    input:
        ancient(PRODUCTS.tables / MADE),
    output:
        made=PRODUCTS.latex / MADE,
    log:
        PRODUCTS.log(PRODUCTS.latex),
    params:
        arguments=["latex", PRODUCTS.index, PRODUCTS.tables, PRODUCTS.latex],


use rule tables as page with:
    input:
        [ancient(folder / MADE) for folder in (PRODUCTS.tables, *PRODUCTS.figures)],
    output:
        made=PRODUCTS.page / MADE,
        page=report(PRODUCTS.page / "report.html", category="Page"),
    log:
        PRODUCTS.log(PRODUCTS.page),
    params:
        arguments=["page", PRODUCTS.index, PRODUCTS.tables, PRODUCTS.page, *PRODUCTS.figures],
