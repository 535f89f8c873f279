# Each rule does its own set-up, into VENV.
PYTHON ?= python3
VENV ?= .venv
TARGETS ?= targets/
# More options for the command that a rule runs: make train ARGS="--time 30"
ARGS ?=

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet

.PHONY: train test quick lint setup embeddings pins

train: $(VENV)/has-train
	$(BIN)/python -m a3c_cov.train $(TARGETS) $(ARGS)

test: setup
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

# The language-neutral core, and what every back end must do. About a minute.
QUICK := analysis contract emit model policy sandbox search suite report/test_build.py \
    report/test_formats.py report/test_gates.py docs/test_links.py docs/test_usage.py \
    packaging/test_imports.py

quick: setup
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile \
	    $(addprefix tests/,$(QUICK)) $(ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup: $(VENV)/has-all

$(VENV)/has-train: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or \
	    sys.exit("a3c_cov needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@echo "Installing the dependencies. The first time, this takes a few minutes."
	$(INSTALL) --constraint requirements.txt --editable ".[train]"
	@# An editable install is not compiled, and under PYTHONDONTWRITEBYTECODE never would be.
	-$(BIN)/python -m compileall -q a3c_cov
	@# The first run on C compiles its runtime into the user's cache, which takes some seconds.
	-@out=$$(mktemp -d) && $(BIN)/a3c-cov generate benchmarks/samples/small.c --out "$$out" \
	    >/dev/null 2>&1; rm -rf "$$out"
	@touch $@

$(VENV)/has-all: $(VENV)/has-train
	$(INSTALL) --requirement requirements.txt
	@touch $@

# Weights name the embeddings that they were trained with, so train them again after this.
embeddings: $(VENV)/has-train
	$(BIN)/python -m training.sources

# After a change to the dependencies in pyproject.toml. Needs uv; keeps the pins that still fit.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate \
	    --custom-compile-command "make pins" --quiet --output-file requirements.txt
