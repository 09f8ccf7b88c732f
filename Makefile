PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
# An archive that ships its wheels installs from them, with no package index.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps \
	$(if $(wildcard wheels/*.whl),--no-index --find-links wheels)

MAKEFLAGS += --no-builtin-rules
.PHONY: all setup test verify lock FORCE

all: setup
	$(BIN)/snakemake --cores $(CORES) all

setup: .venv/installed

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --dist loadfile

verify: setup
	$(BIN)/answerswap verify .

lock:
	sh envs/lock.sh

.venv/installed: envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(INSTALL) -r envs/requirements.txt
	$(INSTALL) --no-build-isolation --editable .
	@touch $@

.venv/installed-dev: .venv/installed envs/requirements-dev.txt
	$(INSTALL) -r envs/requirements-dev.txt
	@touch $@

# Any other goal is a Snakemake target, and Snakemake decides whether it is up to date.
$(filter-out all setup test verify lock .venv/%,$(MAKECMDGOALS)): setup FORCE
	$(BIN)/snakemake --cores $(CORES) $@
