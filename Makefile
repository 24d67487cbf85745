PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint reference pins clean

demo: .venv/.installed
	$(BIN)/agentcli ask -c reports -m local "Why did revenue rise in the third quarter of 2024?" </dev/null

# Many tests start agentcli afresh, which would compile it each time where Python writes no bytecode.
# A file's tests stay in one process, as some share a server.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q agentcli
	$(BIN)/pytest -n logical --maxprocesses 4 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "agentcli needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@touch $@

.venv/.installed: .venv/.created pyproject.toml constraints.txt
	@echo "Installing agentcli and its libraries in .venv, once (about 110 packages, 300 MB)"
	@$(BIN)/python scripts/install.py -c constraints.txt -e .
	@touch $@

.venv/.installed-dev: .venv/.created pyproject.toml constraints.txt
	@echo "Installing agentcli, its extras and the test tools in .venv, once"
	@$(BIN)/python scripts/install.py -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.installed

reference: .venv/.installed
	$(BIN)/python scripts/make_reference.py

# Needs uv. The pins cover every platform and every Python from 3.11.
pins:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate -q -o constraints.txt

clean:
	rm -rf .venv .mypy_cache .ruff_cache .pytest_cache .hypothesis
