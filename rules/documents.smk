rule quote:
    """Gather every number that prose may quote, and set the claims beside them. Never fails."""
    input:
        script=script("quote"),
        tables=TABLE_FILES,
        claims=declared(settings.claims),
    output:
        "results/numbers.json",
        "results/numbers.tex",
        "results/main_results.md",
        "results/main_results.tex",
        CLAIMS,
    log:
        "logs/quote.log",
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given("bootstrap", "margin"),
        content=study.content(settings.claims),
    shell:
        JOB


if settings.published and settings.claims:

    rule publish:
        """Fill the post and the paper with those numbers."""
        input:
            expand("figures/{name}.{suffix}", name=study.figures, suffix=["svg", "png"]),
            script=script("publish"),
            post_source=declared(ROOT / "paper/post.md.jinja")[0],
            paper_sources=declared(ROOT / "paper/setup.typ", ROOT / "paper/paper.typ"),
            numbers="results/numbers.json",
            claims="results/claims.csv",
        output:
            post="results/post.md",
            paper="results/paper.pdf",
        log:
            "logs/publish.log",
        conda:
            ENVIRONMENT
        params:
            command=study.command,
            given=study.given("example"),
            content=study.content(*sorted((ROOT / "paper").iterdir())),
        shell:
            JOB


rule audit_report:
    """Write the report and the methods. An archive that shares no text gets copies without it."""
    input:
        declared(*(f for name in settings.monitors for f in settings.monitor_files(name))),
        script=script("report"),
        labelled="results/labelled.jsonl",
        tables=[*rules.collect.output, *TABLE_FILES],
        figures=expand("figures/{name}.svg", name=study.figures),
        usage=study.usage(*settings.roles),
        claims=CLAIMS,
    output:
        report="{pages}/report.html",
        methods="{pages}/methods.md",
    log:
        "logs/{pages}/report.log",
    wildcard_constraints:
        pages="results|results/without_text",
    conda:
        ENVIRONMENT
    params:
        command=study.command,
        given=study.given(*Config.model_fields, has=study.has, inputs=study.inputs),
    shell:
        JOB
