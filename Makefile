PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto
# A file stays with one worker, which so makes its shared runs only once. The short files come last, and even things out.
BY_FILE := --dist loadfile --no-loadscope-reorder

# The real clients that `make test-clients` drives. docs/agents.md names the same agent versions.
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 \
	@github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4
NPM_INSTALL := npm install --no-audit --no-fund --no-package-lock --loglevel=error --prefix

.PHONY: demo test-unit test test-slow test-clients lint tools schema power bench real-docs real-model
.PHONY: agent-tools node-tools python-tools mini-tools

demo: .venv/.run
	$(BIN)/field-test demo

test-unit: .venv/.dev
	$(BIN)/pytest tests/unit $(ARGS)

test: .venv/.dev
	$(PYTEST) $(BY_FILE) -m "not slow" tests/e2e tests/integration tests/unit $(ARGS)

test-slow: .venv/.dev
	$(PYTEST) $(BY_FILE) -m slow tests/e2e tests/integration $(ARGS)

test-clients: .venv/.dev tools
	$(PYTEST) --dist worksteal tests/clients $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python .ci/circles.py

tools: .tools/.installed

schema: .venv/.run
	$(BIN)/field-test schema > field_test/schema.json

bench: .venv/.run
	status=0; for name in speed relay mcp_proxy waiting long_docs large_site large_repo services; do $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

real-docs: .venv/.run tools
	$(BIN)/python -m benchmarks.real_docs $(ARGS)

real-model: .venv/.run tools
	$(BIN)/python -m benchmarks.real_model $(ARGS)

power: .venv/.run
	$(BIN)/python -m benchmarks.power
	$(BIN)/python -m benchmarks.power_compare

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.run

# The installs wait mostly on the network, so they run side by side.
.tools/.installed: Makefile
	$(MAKE) --jobs 4 agent-tools node-tools python-tools mini-tools
	ln -sf ../../../mini-python/bin/mini .tools/agents/node_modules/.bin/
	touch $@

agent-tools:
	$(NPM_INSTALL) .tools/agents $(AGENTS)

node-tools:
	$(NPM_INSTALL) .tools/pnpm-10 pnpm@10.34.10
	$(NPM_INSTALL) .tools/pnpm-12 pnpm@12.30.1
	$(NPM_INSTALL) .tools/yarn-1 yarn@1.22.22
	$(NPM_INSTALL) .tools/yarn-4 @yarnpkg/cli-dist@4.18.1
	$(NPM_INSTALL) .tools/bun bun@1.5.0
	$(NPM_INSTALL) .tools/skills skills@1.5.18

python-tools:
	$(PYTHON) -m venv .tools/python
	.tools/python/bin/pip install --quiet uv==0.13.15 poetry==2.5.3 pipx==1.18.4
	mkdir -p .tools/uv/bin .tools/poetry/bin .tools/pipx/bin
	ln -sf ../../python/bin/uv ../../python/bin/uvx .tools/uv/bin/
	ln -sf ../../python/bin/poetry .tools/poetry/bin/
	ln -sf ../../python/bin/pipx .tools/pipx/bin/

mini-tools:
	$(PYTHON) -m venv .tools/mini-python
	.tools/mini-python/bin/pip install --quiet mini-swe-agent==2.4.6
