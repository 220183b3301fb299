PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install -qq --no-compile --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-slow test-servers lint

demo: .venv/.local
	$(BIN)/paribus run choice --set attribute=body,phone --trials 480 --out demo-study

test: lint
	$(BIN)/pytest -q -n 2 --dist worksteal

test-slow: .venv/.dev
	$(BIN)/pytest -q -m slow

test-servers: .venv/.dev
	$(PIP) -e ".[local,servers]"
	$(BIN)/python benchmarks/real_servers.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e ".[local]"
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e ".[local,dev]"
	touch $@
