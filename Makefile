PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --prefer-binary --no-compile --editable
# Stamps: the package alone is installed; and so are its extras and the development tools.
RUNNABLE := .venv/.runnable
READY := .venv/.installed
# mypy and import-linter read no package-dir, so they get links laid out as the package is installed.
AS_INSTALLED := build/lint

.PHONY: install demo test manual lint worlds

install: $(READY)

demo: $(RUNNABLE)
	$(BIN)/pmbgnp evolve

test: $(READY)
	$(BIN)/pytest

manual: $(READY)
	$(BIN)/pytest --dist=load tests/manual_examples.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(AS_INSTALLED)/pmbgnp && mkdir -p $(AS_INSTALLED)/pmbgnp
	ln -s $(addprefix "$(CURDIR)"/,pmbgnp/* evolution sim common controllers) $(AS_INSTALLED)/pmbgnp
	cd $(AS_INSTALLED) && ../../$(BIN)/mypy --config-file ../../pyproject.toml
	cd $(AS_INSTALLED) && ../../$(BIN)/lint-imports --no-logo ../../pyproject.toml

worlds: $(READY)
	for maze in $(basename $(notdir $(wildcard sim/mazes/shipped/*.json))); do \
		rm -f worlds/$$maze.wbt && $(BIN)/pmbgnp maze convert $$maze worlds/$$maze.wbt || exit; \
	done
	for task in go-to-goal exploration line-following; do \
		rm -rf build/world && $(BIN)/pmbgnp webots export example-$$task --out build/world && \
		sed "s/\"policy.json\" \"--plan\" \"plan.json\"/\"example-$$task.json\"/" \
			build/world/worlds/*.wbt > worlds/$$task.wbt && \
		find build/world/worlds -name '*.png' -exec cp {} worlds \; || exit; \
	done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(RUNNABLE): pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(READY): pyproject.toml | $(BIN)/pip
	$(INSTALL) ".[dev]"
	touch $@ $(RUNNABLE)
