PYTHON ?= python3
CORES ?= all
FLOORS ?= .venv/floors
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt $(PIP_OPTIONS)
TWO_WORKERS := --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Idle threads of one worker would spin on the other's core.
test floors: export OMP_NUM_THREADS = 1

.PHONY: install demo test floors lint schema pins benchmarks

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable ".[dev]"
	touch $@

# The reference for the radiomics tests. It builds on Python 3.11 only, and needs a C compiler.
.venv/pyradiomics: .venv/installed
	$(PIP) setuptools wheel
	$(PIP) --no-build-isolation pyradiomics==3.0.1
	touch $@

demo: install
	$(BIN)/dentflow run config/demo.yaml --cores $(CORES)

test: install
	$(BIN)/pytest $(TWO_WORKERS)

# A separate environment, with each direct dependency at the lowest version that is allowed.
$(FLOORS)/installed: pyproject.toml
	$(PYTHON) -m venv $(FLOORS)
	$(FLOORS)/bin/pip install --quiet packaging
	$(FLOORS)/bin/python tools/pin_versions.py --floors > $(FLOORS)/floors.txt
	$(FLOORS)/bin/pip install --quiet --constraint $(FLOORS)/floors.txt --editable ".[dev]"
	touch $@

floors: $(FLOORS)/installed
	$(FLOORS)/bin/pytest $(TWO_WORKERS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint

schema: install
	$(BIN)/dentflow schema > config/schema.json

pins:
	$(BIN)/python tools/pin_versions.py

benchmarks: .venv/pyradiomics demo
	$(PIP) --no-deps grad-cam ttach
	$(BIN)/python benchmarks/run_all.py $(OPTIONS)
