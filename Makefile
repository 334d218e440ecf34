PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
RANKSTUDY := $(BIN)/rankstudy

THESIS := $(addprefix configs/published/,ability taste ability-grid taste-grid)
QUICK := $(THESIS) $(addprefix configs/,quickstart ability taste)
STUDIES := $(addprefix configs/,quickstart ability taste ability-grid taste-grid both-grid \
	weight-grid selection ordered)

.PHONY: demo test lint thesis results check-results bench

demo: $(VENV)/.has-core
	$(RANKSTUDY) run configs/quickstart.yaml --fresh --out results/demo

test: $(VENV)/.has-dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

thesis: $(VENV)/.has-core
	for study in $(THESIS); do $(RANKSTUDY) run $$study.yaml --fresh || exit; done

results: thesis
	for study in $(STUDIES); do $(RANKSTUDY) run $$study.yaml --fresh || exit; done

check-results: $(VENV)/.has-core
	for study in $(QUICK); do $(RANKSTUDY) check $$study.yaml || exit; done

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

EXTRAS_dev := [dev,dask]
EXTRAS_bench := [bench]

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS_$*)"
	touch $@
