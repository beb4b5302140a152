PYTHON ?= python3
EXTRAS ?= test
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed-base
	$(BIN)/evenhand fit --dataset adult --out adult.evenhand --report adult.html

# One thread for each test process: the tables are small, and more threads would only contend.
test: .venv/installed-$(EXTRAS)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

lint: .venv/installed-$(EXTRAS) .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/installed-%
.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch "$@"
