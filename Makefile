# Needs only Python 3.11 or later, and make.

PYTHON ?= python3
PORT ?= 8000
VENV ?= .venv
# Further parts to install, as in `make run EXTRAS=films,s3`.
EXTRAS ?= base
BIN = $(VENV)/bin

.PHONY: run demo tools test test-all fidelity members other-tools languages lint constraints

run: $(VENV)/.has-$(EXTRAS)
	@$(BIN)/gleanery install_browser --offer
	@exec $(BIN)/gleanery serve --port $(PORT)

demo: $(VENV)/.has-$(EXTRAS)
	@exec $(BIN)/gleanery demo --port $(PORT)

tools: $(VENV)/.has-test,lint

# The second run repeats the tests marked `both_databases` on a throwaway PostgreSQL server.
test: tools
	$(BIN)/pytest -q -n 3 --dist worksteal -m 'not long'
	TEST_DATABASE=postgresql $(BIN)/pytest -q -n 2 --dist worksteal -m 'both_databases and not long'

test-all: tools
	$(BIN)/pytest -q -n 3 --dist worksteal
	TEST_DATABASE=postgresql $(BIN)/pytest -q -n 2 --dist worksteal

# Captures and replays sites made with real software, as in `make fidelity ONLY=react,shop FLAGS=--no-browser`.
fidelity: $(VENV)/.has-$(EXTRAS)
	$(BIN)/python -m tests.realweb $(if $(ONLY),--only $(ONLY)) $(FLAGS)

# Captures a private wiki and a blog with private posts, signed in.
members: $(VENV)/.has-$(EXTRAS)
	$(BIN)/python -m tests.realweb.members $(FLAGS)

# Imports and replays what wget, warcprox and pywb's recorder make of a WordPress site.
other-tools: $(VENV)/.has-test,lint
	$(BIN)/python -m tests.realweb.other_tools $(FLAGS)

# Brings the French and Spanish files up to date with the code, and lists the texts that they lack.
languages: tools
	$(BIN)/python -m tests.languages.catalogues

lint: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the versions that a fresh environment resolves to.
constraints:
	rm -rf $(VENV)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Gleanery needs Python 3.11 or later. Name one like this: make run PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV). The first time, this takes a minute or two."
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
