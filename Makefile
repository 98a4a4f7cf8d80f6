PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: install demo test lint schema

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/snakemake --cores $(CORES) --quiet rules -- all

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint

schema: install
	$(BIN)/dentflow schema > config/schema.json
