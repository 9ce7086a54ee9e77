PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: setup demo test test-system test-long lint performance

setup: $(VENV)/.kernels

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

# An install has just built them; after that, only what changed is built again.
$(VENV)/.kernels: $(VENV)/.installed setup.py $(shell find cython_src -type f)
	$(if $(filter %/.installed,$?),,$(BIN)/python setup.py --quiet build_ext --inplace)
	touch $@

$(VENV)/.group-%: $(VENV)/.installed
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --group $*
	touch $@

demo: setup
	$(BIN)/edge-motion demo $(if $(SOURCE),--source "$$SOURCE") $(if $(WEB),--web)

test: setup
	$(BIN)/pytest --quiet --numprocesses 2 tests/unit

test-system: setup $(VENV)/.group-system
	tests/system/install-programs.sh
	$(BIN)/pytest --quiet --numprocesses 3 tests/system

test-long: setup
	tests/system/install-programs.sh
	$(BIN)/pytest --verbose --capture=no tests/long

lint: setup $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/cython-lint cython_src

performance: setup $(VENV)/.group-bench
	tests/system/programs/mosquitto.sh
	$(BIN)/python -m bench.performance "$$FOOTAGE" $(addprefix --only=,$(ONLY))

include packaging/arm.mk
