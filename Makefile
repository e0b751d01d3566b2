PYTHON ?= python3
BIN := .venv/bin
SHARE := $(CURDIR)/.venv/share/omegaclaw
# The system's CA store, so that a private package mirror works.
UV := SSL_CERT_DIR=$${SSL_CERT_DIR:-/etc/ssl/certs} $(BIN)/uv
LOCK := $(UV) pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: run setup test test-slow test-slow-features test-slow-release lint bench demo docs lock
.DELETE_ON_ERROR:

run: setup
	@$(BIN)/omegaclaw chat

# A confined process cannot write bytecode, and would compile the same modules at each start.
setup: .venv/.installed .venv/.janus $(SHARE)/model/model.onnx
	@$(BIN)/python -m compileall -q appliance

# An audit's exit code is 3 when it has findings, and this one is meant to.
demo: setup
	@$(BIN)/omegaclaw ask /demo
	@printf '\n8. Policies need numbers, dates and "none". A rule pack finds all that breaks one:  omegaclaw-ctl audit expenses\n\n'
	@$(BIN)/omegaclaw-ctl audit expenses; test $$? = 3
	@printf '\n9. And why is c4, filed after 75 days, not late?  omegaclaw-ctl audit expenses --why "violation(c4, lateness)"\n\n'
	@$(BIN)/omegaclaw-ctl audit expenses --why "violation(c4, lateness)"

test: lint
	$(BIN)/pytest -q -n 3 -m "not slow"

# The release's tests boot one container at a time, and mostly wait for it. A real model needs both cores.
test-slow: setup .venv/.slow
	$(MAKE) --jobs=2 --keep-going --output-sync test-slow-features test-slow-release
	$(BIN)/pytest -q -m real_model tests/release

test-slow-features:
	$(BIN)/pytest -q -n 2 -m slow --ignore tests/release

test-slow-release:
	$(BIN)/pytest -q -m "slow and not real_model" tests/release

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python packaging/reference_tables.py --check

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

docs: setup
	$(BIN)/python packaging/reference_tables.py

lock: $(BIN)/uv
	$(LOCK) --group setup -o requirements/setup.txt
	$(LOCK) pyproject.toml --extra janus --group dev -o requirements/lock.txt
	$(LOCK) --group slow --constraint requirements/lock.txt -o requirements/slow.txt

-include packaging/dist.mk

$(BIN)/uv:
	@echo "[1/4] Python environment"
	@$(PYTHON) packaging/check_host.py
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --require-hashes -r requirements/setup.txt

$(SHARE)/swipl/bin/swipl: | $(BIN)/uv
	@echo "[2/4] SWI-Prolog"
	@$(BIN)/python packaging/fetch_conda.py $(SHARE)/swipl prolog

# janus bakes this checkout's path into its build, and hnswlib this CPU unless told not to: no cached wheels.
.venv/.installed: requirements/lock.txt | $(SHARE)/swipl/bin/swipl
	@echo "[3/4] Python packages (compiling hnswlib and janus takes about a minute)"
	@SWIPL=$(SHARE)/swipl/bin/swipl HNSWLIB_NO_NATIVE=1 CFLAGS="-O2 -std=gnu17" $(UV) pip install \
		--python $(BIN)/python --no-cache --compile-bytecode --require-hashes -r requirements/lock.txt
	@$(UV) pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	@touch $@

.venv/.janus: .venv/.installed
	@$(BIN)/python packaging/compile_janus.py
	@touch $@

.venv/.slow: requirements/slow.txt | .venv/.installed
	@$(UV) pip install --quiet --python $(BIN)/python --require-hashes -r $<
	@touch $@

$(SHARE)/model/model.onnx: appliance/memory/bundled_model.py | .venv/.installed
	@echo "[4/4] Embedding model"
	@$(BIN)/python -m appliance.memory.bundled_model $(SHARE)/model
