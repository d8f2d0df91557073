# Each target does its own set-up.
PYTHON ?= python3
BIN = .venv/bin
NEED = PYTHON=$(PYTHON) bash scripts/system-packages.sh

# rpy2 then needs no compiler, and is not tied to one version of R.
export RPY2_CFFI_MODE = ABI

.PHONY: demo test test-engines test-install lint bench

demo: .venv/has-core
	@$(NEED) pango fonts
	$(BIN)/evreport demo

test: .venv/has-test
	@$(NEED) pango fonts r
	$(BIN)/pytest -n auto --maxprocesses 4

test-engines: .venv/has-test-engines
	@$(NEED) pango engines
	$(BIN)/pytest -m engines

test-install:
	@$(NEED) venv pango
	PYTHON=$(PYTHON) bash scripts/check-install.sh

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench .venv-peers/has-peers
	@$(NEED) pango fonts r
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	@$(NEED) venv
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	@touch $@

.venv-peers/has-peers:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet "skore==0.28.*" "evidently==0.7.23" "pandas<3"
	@touch $@
