PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint schema

run: .venv/.installed
	@$(BIN)/clawban demo

test: .venv/.installed-dev
	$(BIN)/pytest -n auto $(PYTEST_ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: .venv/.installed
	$(BIN)/python -c 'import json; from clawban.app.config_model import json_schema; print(json.dumps(json_schema(), indent=2))' > config/clawban.schema.json

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Name Python 3.11 or newer with PYTHON=.")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.installed
