#!/bin/sh
# Writes the environment files from pyproject.toml. Needs uv.
# Pins fork by Python version: releases that still support 3.11 can lack wheels for the newest.
set -eu
compile="uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate"
$compile pyproject.toml --group build -o envs/requirements.txt
$compile --group dev --constraint envs/requirements.txt -o envs/requirements-dev.txt
$compile pyproject.toml --extra lab --constraint envs/requirements.txt -o envs/requirements-lab.txt

# Snakemake copies a conda file before using it, so the pins must stand in the file itself.
{
    printf '%s\n' '# Written by `make lock`.' 'channels: [conda-forge]' 'dependencies:' \
        '  - python=3.11' '  - pip' '  - pip:'
    sed 's/.*/      - "&"/' envs/requirements.txt
} > envs/environment.yaml
