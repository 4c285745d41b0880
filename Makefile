# Every target sets up what it needs in .venv.
PYTHON ?= python3
SHELL := bash -o pipefail
BIN := .venv/bin
DEMO := build/demo

.PHONY: demo test check bench

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/with-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

demo: .venv/installed
	mkdir -p $(DEMO)
	$(BIN)/python examples/fake_accounts.py $(DEMO)/accounts.parquet --seed 0
	$(BIN)/python examples/fake_accounts.py $(DEMO)/new-accounts.parquet --seed 1
	$(BIN)/fastbayes fit $(DEMO)/accounts.parquet --target account --ignore id -o $(DEMO)/accounts.fbm
	$(BIN)/fastbayes show $(DEMO)/accounts.fbm
	$(BIN)/fastbayes score $(DEMO)/accounts.fbm $(DEMO)/new-accounts.parquet --keep id -o $(DEMO)/scores.parquet
	$(BIN)/fastbayes evaluate $(DEMO)/accounts.fbm $(DEMO)/new-accounts.parquet

test: .venv/with-test
	$(BIN)/pytest $(ARGS)

check: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/with-bench
	mkdir -p build
	$(BIN)/pytest bench --benchmark-quiet --benchmark-json build/bench.json $(ARGS) | tee build/bench.log
