STUDY ?= quick
PYTHON ?= python3
# Arguments for Snakemake, such as ARGS="--cores 4".
ARGS ?=

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# On all cores, where pip would use one. A few packages ship files that are not meant to compile.
COMPILE := $(BIN)/python -m compileall -qq -j 0 .venv/lib src 2> /dev/null || true

.PHONY: reproduce revisions test

reproduce: export CARRYOVER_SNAKEMAKE_ARGS = $(ARGS)
reproduce: .venv/installed
	$(BIN)/python -m carryover.cli.reproduce "params/$$STUDY.yaml"

export STUDY

revisions: .venv/installed
	$(BIN)/python -m carryover.cli.revisions $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python -m mypy
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev,bench,cluster,tensorboard]"
	$(INSTALL) --no-deps dm-control  # The tests read its model files, and never import it.
	$(COMPILE)
	touch $@ .venv/installed
