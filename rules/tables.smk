for group in study.table_jobs():

    rule:
        name:
            f"analyse_{group}"
        input:
            paths.TRACES,
            paths.VERDICTS,
        output:
            study.table_files(group),
        log:
            f"logs/analyse/{group}.log",
        conda:
            ENVIRONMENT
        params:
            depends=study.depends_on_analysis(),
            group=group,
        shell:
            study.script("analyse", "{params.group}", *study.conditions)
