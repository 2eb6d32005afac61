PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install demo test lint worlds

install: $(READY)

demo: $(READY)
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

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
