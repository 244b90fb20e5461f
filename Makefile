PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-vehicle bench

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/lanerisk demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# Needs root, qemu-system-x86, mmdebstrap and e2fsprogs.
test-vehicle: setup
	$(BIN)/pytest --exitfirst --verbose tests/vehicle/in_qemu.py

bench: setup
	PYTHONPATH=tools $(BIN)/python -m bench $(ONLY)
