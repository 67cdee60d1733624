# Every target sets up what it needs. PYTHON must be 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
export PATH := $(PATH):$(CURDIR)/.tools/bin:$(CURDIR)/.tools/sbin

.PHONY: demo test test-browser test-docker test-postgres test-package test-faults test-kubernetes test-data faults lint bench mosquitto

demo: $(READY)
	$(BIN)/hallwatch demo

test: $(READY)-dev mosquitto
	$(BIN)/pytest -q --durations=5

test-browser test-docker test-postgres test-package test-faults: test-%: $(READY)-dev mosquitto
	$(BIN)/pytest -q --durations=5 -m $*

test-kubernetes: $(READY)-dev
	scripts/install-kubernetes
	$(BIN)/pytest -q -rP -m kubernetes tests/kubernetes

test-data: $(READY)-dev mosquitto
	HALLWATCH_TEST_DATA="$(DATA)" $(BIN)/pytest -q --durations=5 -m realdata

faults: $(READY)-dev mosquitto
	$(BIN)/python -m benchmarks.fault_search
	$(BIN)/python -m benchmarks.faults

bench: $(READY)-dev mosquitto
	$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)") $(if $(REVISION),--revision "$(REVISION)")

lint: $(READY)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

mosquitto:
	@scripts/install-mosquitto

$(READY): pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt -e .
	touch $@

$(READY)-dev: $(READY) requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
