rule freeze:
    """Pack the code, the study and its outputs for Zenodo."""
    input:
        study.targets(),
    output:
        paths.ARCHIVE,
    log:
        "logs/freeze.log",
    conda:
        ENVIRONMENT
    params:
        depends=lambda wildcards: study.depends_on_project(),
    shell:
        study.script("freeze", *study.conditions)


rule add_wheels:
    """Add the locked wheels for this platform, so that the archive needs no package index."""
    input:
        paths.ARCHIVE,
    output:
        paths.OFFLINE_ARCHIVE,
    log:
        "logs/add_wheels.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        study.script("add_wheels")
