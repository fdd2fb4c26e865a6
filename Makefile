PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint docs reproduce benchmark

run: .venv/installed
	$(BIN)/tournament run --seed 0

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . site
	@echo "Open site/index.html"

reproduce: .venv/installed
	$(BIN)/tournament reproduce magb
	$(BIN)/tournament reproduce betting
	$(BIN)/tournament reproduce textbook

benchmark: .venv/installed
	$(BIN)/python benchmarks/speed.py

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	    echo "This needs Python 3.11 or newer, and $(PYTHON) is $$($(PYTHON) -V 2>&1)."; \
	    echo "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.13"; exit 1; }
	test -f $@ || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[test,lint,docs]'
	touch $@
