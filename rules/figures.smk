rule draw:
    """Run one figure's notebook."""
    input:
        tables=lambda wildcards: study.figure_tables(wildcards.figure),
    output:
        [paths.figure("{figure}", suffix) for suffix in FORMATS],
        paths.notebook("{figure}"),
    log:
        "logs/draw/{figure}.log",
    wildcard_constraints:
        figure=one_of(FIGURES),
    conda:
        ENVIRONMENT
    params:
        depends=lambda wildcards: study.depends_on_notebook(wildcards.figure),
    shell:
        study.script("draw", "{wildcards.figure}")
