STUDY ?= quick
PYTHON ?= python3
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
# Arguments for Snakemake, such as ARGS="--cores 4".
ARGS ?=

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
# Python compiles the few modules that are imported, where pip would compile them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: baselines check lint locks publish remote reproduce report revisions test

reproduce: export CARRYOVER_SNAKEMAKE_ARGS = $(ARGS)
reproduce: .venv/installed
	$(BIN)/python -m carryover.cli.reproduce "$$STUDY"

# As `reproduce`, but the stage tells a bare `dvc pull` to skip runs that remote/ has no room for.
publish: export CARRYOVER_SNAKEMAKE_ARGS = $(ARGS)
publish: .venv/installed
	$(BIN)/python -m carryover.cli.reproduce "$$STUDY" --publish

# After an edit that changes no run: give the published studies' locks the hashes of the new code.
locks: .venv/installed
	$(BIN)/carryover update-stage all

report: .venv/installed
	$(BIN)/python -m carryover.cli.redraw "$$STUDY"

export STUDY

# All of standard's runs are too large for the remote, so DVC tracks its baselines on five seeds.
# They are gathered in a temporary folder, because `--only` would replace the published tables.
BASELINES := results/standard-baselines/runs
ONLY_BASELINES := $(patsubst %,--only '*/%/seed[0-4]',zero-shot scratch warm-start)
baselines: export CARRYOVER_STORE ?= $(CURDIR)/.store
baselines: .venv/installed
	set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	(cd "$$work" && "$(CURDIR)/$(BIN)/carryover" run standard $(ONLY_BASELINES)); \
	[ ! -f $(BASELINES).dvc ] || $(BIN)/python -m dvc remove --outs $(BASELINES).dvc; \
	cp -R "$$work/results/standard/runs" $(dir $(BASELINES))
	$(BIN)/python -m dvc add $(BASELINES)

# Fill the remote that travels with the repository anew. Git keeps its old content.
remote: .venv/installed
	git rm -r --quiet --ignore-unmatch remote
	$(BIN)/python -m dvc push --remote bundled dvc.yaml $(BASELINES).dvc

revisions: .venv/installed
	$(BIN)/python -m carryover.cli.revisions $(ARGS)
	$(MAKE) locks

lint: .venv/installed-dev
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/python -m mypy --num-workers 2

# The folders whose tests are all quick, and the quick files of the others.
FAST_TESTS := analysis inputs learners matrixrl papers/atl study \
	exchange/test_metadata.py fitting/test_logs.py kernels/test_arithmetic.py report/test_table.py \
	shifts/test_by_hand.py shifts/test_shifts.py simulation/test_simulator.py \
	staleness/test_keys.py store/test_checkpoint.py store/test_folder.py

check: lint
	$(BIN)/python -m pytest --quiet --numprocesses 2 --dist loadgroup $(addprefix tests/,$(FAST_TESTS))

test: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

# On Linux, PyPI's torch brings gigabytes of CUDA. If its makers' index is out of reach, that must do.
$(BIN)/python:
	$(PYTHON) -m venv .venv
	[ "$$(uname)" != Linux ] || $(INSTALL) --no-deps --retries 1 --timeout 10 --index-url "$(TORCH_INDEX)" torch 2> /dev/null \
		|| echo "$(TORCH_INDEX) gave no torch, so it comes from pip's own index."

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev,bench,cluster,tensorboard]"
	$(INSTALL) --no-deps dm-control  # The tests read its model files, and never import it.
	touch $@ .venv/installed
