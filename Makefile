PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --dist worksteal

# The real clients that `make test-clients` drives. docs/agents.md names the same agent versions.
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
NPM_INSTALL := npm install --no-audit --no-fund --no-package-lock --loglevel=error --prefix

.PHONY: demo test test-clients lint tools schema power bench

demo: .venv/.run
	$(BIN)/field-test demo

test: .venv/.dev
	$(PYTEST) -m "not clients" $(ARGS)

test-clients: .venv/.dev tools
	$(PYTEST) -m clients $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

tools: .tools/.installed

schema: .venv/.run
	$(BIN)/field-test schema > field_test/schema.json

bench: .venv/.run
	$(BIN)/python benchmarks/speed.py

power: .venv/.run
	$(BIN)/python benchmarks/power.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.run

.tools/.installed: Makefile
	$(NPM_INSTALL) .tools/agents $(AGENTS)
	$(NPM_INSTALL) .tools/pnpm-10 pnpm@10.34.10
	$(NPM_INSTALL) .tools/pnpm-12 pnpm@12.30.1
	$(NPM_INSTALL) .tools/yarn-1 yarn@1.22.22
	$(NPM_INSTALL) .tools/yarn-4 @yarnpkg/cli-dist@4.18.1
	$(NPM_INSTALL) .tools/bun bun@1.5.0
	$(PYTHON) -m venv .tools/python
	.tools/python/bin/pip install --quiet uv==0.13.15 poetry==2.5.3
	mkdir -p .tools/uv/bin .tools/poetry/bin
	ln -sf ../../python/bin/uv .tools/uv/bin/
	ln -sf ../../python/bin/poetry .tools/poetry/bin/
	touch $@
