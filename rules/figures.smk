rule draw:
    """Run one figure's notebook."""
    input:
        script=script("draw"),
        notebook=lambda wildcards: declared(ROOT / f"notebooks/{wildcards.figure}.ipynb"),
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
        python=study.python,
        content=lambda wildcards: study.content(ROOT / f"notebooks/{wildcards.figure}.ipynb"),
    shell:
        "{params.python} {input.script:q} --notebook {input.notebook:q} --tables {input.tables}"
        " --figure {output.figure} --executed {output.executed} 2> >(tee -i {log} >&2)"
