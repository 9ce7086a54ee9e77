PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: setup demo test test-system test-long lint performance

setup: $(VENV)/.kernels

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@

$(VENV)/.kernels: $(VENV)/.installed setup.py $(wildcard cython_src/*)
	$(BIN)/python setup.py --quiet build_ext --inplace --parallel 2
	touch $@

demo: setup
	$(BIN)/edge-motion demo $(if $(SOURCE),--source "$$SOURCE") $(if $(WEB),--web)

test: setup
	$(BIN)/pytest --quiet --numprocesses 2 tests/unit

test-system: setup
	tests/system/install-programs.sh
	$(BIN)/pytest --quiet --numprocesses 3 tests/system

test-long: setup
	tests/system/install-programs.sh
	$(BIN)/pytest --verbose --capture=no tests/long

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/cython-lint cython_src

performance: setup
	tests/system/programs/mosquitto.sh
	$(BIN)/pip install --quiet matplotlib
	$(BIN)/python -m bench.performance "$$FOOTAGE" $(addprefix --only=,$(ONLY))

include packaging/arm.mk
