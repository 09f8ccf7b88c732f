# Starting a process costs more than a table does, so the tables are made in three groups.
for group in sorted({TABLES[name].job for name in study.tables}):

    rule:
        name:
            f"analyse_{group}"
        input:
            script=script("analyse"),
            collected=["results/traces.csv", "results/verdicts.csv"],
            usage=study.usage("monitors"),
        output:
            [f"results/tables/{name}.csv" for name in study.tables if TABLES[name].job == group],
        log:
            f"logs/analyse/{group}.log",
        conda:
            ENVIRONMENT
        params:
            command=study.command,
            given=study.given(*Analysis.model_fields, has=study.has),
        shell:
            JOB
