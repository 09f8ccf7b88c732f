rule draw:
    """Run one figure's notebook."""
    input:
        script=script("draw"),
        notebook=lambda wildcards: declared(ROOT / f"notebooks/{wildcards.figure}.ipynb")[0],
        tables=lambda wildcards: expand(
            "results/tables/{name}.csv", name=FIGURES[wildcards.figure].tables
        ),
    output:
        figure=[f"figures/{{figure}}.{suffix}" for suffix in FORMATS],
        executed="results/notebooks/{figure}.ipynb",
    log:
        "logs/draw/{figure}.log",
    wildcard_constraints:
        figure=one_of(study.figures),
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given("published"),
        content=lambda wildcards: study.content(ROOT / f"notebooks/{wildcards.figure}.ipynb"),
    shell:
        JOB
