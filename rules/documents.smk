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
        python=study.python,
        settings=study.settings("bootstrap", "margin"),
        content=study.content(settings.claims),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --tables {input.tables}"
        " --claims {input.claims:q} --outputs {output} 2> >(tee -i {log} >&2)"


if settings.claims:

    rule publish:
        """Fill the post and the paper with those numbers."""
        input:
            script=script("publish"),
            post=declared(ROOT / "paper/post.md.jinja"),
            paper=declared(ROOT / "paper/setup.typ", ROOT / "paper/paper.typ"),
            numbers="results/numbers.json",
            claims=CLAIMS,
            figures=expand("figures/{name}.{suffix}", name=study.figures, suffix=["svg", "png"]),
        output:
            post="results/post.md",
            paper="results/paper.pdf",
        log:
            "logs/publish.log",
        conda:
            ENVIRONMENT
        params:
            python=study.python,
            settings=study.settings("example"),
            content=study.content(*(ROOT / "paper").iterdir()),
        shell:
            "{params.python} {input.script:q} --settings {params.settings:q} --numbers {input.numbers}"
            " --claims {input.claims} --post-source {input.post:q} --paper-sources {input.paper:q}"
            " --post {output.post} --paper {output.paper} 2> >(tee -i {log} >&2)"


rule audit_report:
    """Write the report and the methods. An archive that shares no text gets copies without it."""
    input:
        script=script("report"),
        labelled="results/labelled.jsonl",
        tables=[*rules.collect.output, *TABLE_FILES],
        figures=expand("figures/{name}.svg", name=study.figures),
        usage=study.usage(*settings.roles),
        prompts=declared(*(f for name in settings.monitors for f in settings.monitor_files(name))),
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
        python=study.python,
        settings=study.settings(*Config.model_fields),
        has=study.has,
        hashes=study.inputs,
        with_text=lambda wildcards: wildcards.pages == "results",
        content=study.content(),
    shell:
        "{params.python} {input.script:q} --settings {params.settings:q} --has {params.has:q}"
        " --hashes {params.hashes:q} --with-text {params.with_text} --labelled {input.labelled}"
        " --tables {input.tables} --figures {input.figures} --usage {input.usage}"
        " --claims {input.claims} --report {output.report} --methods {output.methods}"
        " 2> >(tee -i {log} >&2)"
