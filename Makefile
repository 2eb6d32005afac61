PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --prefer-binary --no-compile --editable
# Stamps: the package alone is installed; and so are its extras and the development tools.
RUNNABLE := .venv/.runnable
READY := .venv/.installed

.PHONY: install demo test lint worlds

install: $(READY)

demo: $(RUNNABLE)
	$(BIN)/pmbgnp evolve

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

worlds: $(READY)
	for maze in $(basename $(notdir $(wildcard sim/mazes/*.json))); do \
		rm -f worlds/$$maze.wbt && $(BIN)/pmbgnp maze convert $$maze worlds/$$maze.wbt || exit; \
	done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(RUNNABLE): pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(READY): pyproject.toml | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch $@ $(RUNNABLE)
