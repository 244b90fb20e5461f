PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
DRIVES ?= ../shared/data/100car
DRIVERS ?= ../shared/data/drivers
SCENES ?= ../shared/data/us101
SHIPPED := tools/lanerisk_lab/shipped

.PHONY: setup demo test quick golden test-vehicle test-arm64 test-without-avx bench
.PHONY: model accuracy lab-policies lab-study

INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable

# The service alone, without the extras and the tools for development.
.venv/service: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) . --no-compile
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[dev]'
	touch .venv/service $@

setup: .venv/installed

demo: .venv/service
	$(BIN)/lanerisk demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The inner loop: the model, the monitor and the warnings.
quick: setup
	$(BIN)/pytest --numprocesses 2 --quiet -m "not slow" $(addprefix tests/,driver estimation forecast monitor warning golden)

# After a change that is meant to change results.
golden: setup
	RENEW_GOLDEN=1 $(BIN)/pytest tests/golden

# Needs root, qemu-system-x86, mmdebstrap, micromamba and e2fsprogs.
test-vehicle: setup
	$(BIN)/pytest --exitfirst --verbose tests/vehicle/in_qemu.py

# Needs root, qemu-user-static, mmdebstrap and micromamba.
test-arm64: setup
	$(BIN)/pytest --verbose tests/vehicle/emulated.py -k arm64

# Needs qemu-user-static.
test-without-avx: setup
	$(BIN)/pytest --verbose tests/vehicle/emulated.py -k without_avx

bench: setup
	PYTHONPATH=tools $(BIN)/python -m bench $(ONLY)

model: setup
	$(BIN)/lanerisk fit $(DRIVES)/logs --out service/lanerisk/driver/default.toml --force \
		--note "Fitted to the VTTI 100-Car Naturalistic Driving Study (doi 10.15787/VTT1/CEU6RB)."

# Every figure of docs/accuracy.md and docs/warnings.md. It takes about 40 minutes.
accuracy: setup
	$(BIN)/lanerisk evaluate $(DRIVES)/logs --drivers $(DRIVES)/clips.csv --refit --out build/accuracy
	$(BIN)/python $(DRIVES)/score.py build/accuracy/replays
	$(BIN)/python tools/paired_difference.py $(DRIVES) build/accuracy/replays
	$(BIN)/lanerisk evaluate $(DRIVES)/logs --paper
	PATH="$(abspath $(BIN)):$$PATH" tools/score_simulated $(DRIVERS) build/simulated
	$(BIN)/python tools/recovery.py 30 1
	for policy in bc gail ps-gail rail rail-plus mce; do \
		$(BIN)/lanerisk-lab export --policy $$policy --drives 40 --minutes 3 --out build/lab-drives/$$policy --force && \
		$(BIN)/lanerisk evaluate build/lab-drives/$$policy || exit; done

# Sums are taken in another order on more cores, which gives other weights from the same seed.
lab-policies: setup
	for policy in bc gail ps-gail rail-binary rail rail-plus; do \
		taskset -c 0 $(BIN)/lanerisk-lab train --policy $$policy --scenes $(SCENES) \
			--out $(SHIPPED)/$$policy.npz || exit; done
	$(BIN)/python -m lanerisk_lab.drivers.glances $(DRIVES)/ordinary-glances.csv > $(SHIPPED)/glances.json

lab-study: setup
	$(BIN)/lanerisk-lab study --scenes $(SCENES) --out build/lab
	cp build/lab/study.md build/lab/*.png docs/lab-study
