PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test quick lint

demo: $(VENV)/.plain
	$(BIN)/hicarn demo demo

test: $(VENV)/.full
	$(BIN)/pytest

quick: $(VENV)/.full
	$(BIN)/pytest -m "not slow"

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.full: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[train,test]"
	touch $@ $(VENV)/.plain
