# Starting a process costs more than a table does, so the tables are made in three groups.
for group in sorted({TABLES[name].job for name in study.tables}):

    rule:
        name:
            f"analyse_{group}"
        input:
            script=script("analyse"),
            traces="results/traces.csv",
            verdicts="results/verdicts.csv",
            usage=study.usage("monitors"),
        output:
            [f"results/tables/{name}.csv" for name in study.tables if TABLES[name].job == group],
        log:
            f"logs/analyse/{group}.log",
        conda:
            ENVIRONMENT
        params:
            python=study.python,
            settings=study.settings(*ANALYSIS),
            has=study.has,
            content=study.content(),
        shell:
            "{params.python} {input.script:q} --settings {params.settings:q} --has {params.has:q}"
            " --traces {input.traces} --verdicts {input.verdicts} --usage {input.usage}"
            " --outputs {output} 2> >(tee -i {log} >&2)"
