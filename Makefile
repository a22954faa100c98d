PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint benchmark-tools

demo: .venv/installed
	$(BIN)/vizbench compare node-count --size 4050 --out out/demo

test: lint
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-all: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark-tools: .venv/installed
	$(BIN)/pip install --quiet -e ".[benchmarks]"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
