rule quote:
    """Gather every number that prose may quote, and set the claims beside them. Never fails."""
    input:
        study.table_files(),
        study.claims,
    output:
        paths.NUMBERS,
        paths.NUMBERS_TEX,
        [paths.CLAIMS] if study.claims else [],
    log:
        "logs/quote.log",
    conda:
        ENVIRONMENT
    params:
        depends=study.depends("documents", files=study.claims),
    shell:
        study.script("quote", *study.conditions)


if study.claims:

    rule publish:
        """Fill the post and the paper with those numbers."""
        input:
            paths.NUMBERS,
            paths.CLAIMS,
            study.figure_files(),
        output:
            paths.POST,
            paths.PAPER,
        log:
            "logs/publish.log",
        conda:
            ENVIRONMENT
        params:
            depends=study.depends("documents", files=[study.root / "paper"]),
        shell:
            study.script("publish")


rule audit_report:
    """Make the audit report."""
    input:
        paths.TRACES,
        paths.VERDICTS,
        paths.INTAKE,
        study.table_files(),
        study.figure_files(),
        study.usage_files(*study.config.roles),
        [paths.CLAIMS] if study.claims else [],
    output:
        paths.REPORT,
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    params:
        depends=study.depends_on_everything("documents"),
    shell:
        study.script("report", *study.conditions)
