PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

demo: $(VENV)/.installed
	$(BIN)/dse run configs/vit_gemm.yaml

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 -m "not system"

test-system: $(VENV)/.installed-dev
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -n 2 -m system

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev $(VENV)-peers/.installed
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/python benchmarks/speed.py --peers $(VENV)-peers/bin/python
	$(BIN)/python benchmarks/networks.py --peers $(VENV)-peers/bin/python
	$(BIN)/python benchmarks/steps.py
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/aie.py
	$(BIN)/python benchmarks/vit.py
	$(BIN)/python benchmarks/workers.py
	$(BIN)/python benchmarks/samplers.py
	$(BIN)/python benchmarks/differential.py
	$(BIN)/python benchmarks/mutation.py

docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py

# Refits the resource and clock models. It goes on from where it was stopped.
fit: $(VENV)/.installed
	$(BIN)/python benchmarks/survey.py
	$(BIN)/python benchmarks/fit.py

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# The peers pin older libraries than we use.
$(VENV)-peers/.installed:
	$(PYTHON) -m venv $(VENV)-peers
	$(VENV)-peers/bin/pip install --quiet scalesim==3.0.0 "numpy<2.4" zigzag-dse
	touch $@

.PHONY: demo test test-system lint bench docs fit
