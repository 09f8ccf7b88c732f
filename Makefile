PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
# An archive that ships its wheels installs from them, with no package index.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps \
	$(if $(wildcard wheels/*.whl),--no-index --find-links wheels)

MAKEFLAGS += --no-builtin-rules
RUN := @$(BIN)/answerswap run . $(if $(VERBOSE),--verbose)

.PHONY: all setup lab test verify files lock FORCE

all: setup
	$(RUN) all --cores $(CORES)

setup: .venv/installed

# The notebooks read the tables, so those are built first.
lab: .venv/installed-lab
	$(RUN) results/numbers.json --cores $(CORES)
	PATH="$(CURDIR)/$(BIN):$$PATH" JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupyter lab notebooks $(OPTIONS)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --dist loadfile

verify: setup
	$(BIN)/answerswap verify .

files:
	git ls-files > envs/files.txt

lock:
	sh envs/lock.sh

.venv/installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) -r envs/requirements.txt
	$(INSTALL) --no-build-isolation --editable .
	@touch $@

.venv/installed-%: .venv/installed envs/requirements-%.txt
	$(INSTALL) -r envs/requirements-$*.txt
	@touch $@

# Any other goal is a Snakemake target, and Snakemake decides whether it is up to date.
$(filter-out all setup lab test verify files lock .venv/%,$(MAKECMDGOALS)): setup FORCE
	$(RUN) $@ --cores $(CORES)
