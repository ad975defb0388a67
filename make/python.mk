# Independent tools that check our results. Each folder of tests/peers names its own.
# A target that needs those of tests/peers/NAME depends on $(VENV)/NAME.installed.

VENV ?= $(TARGET)/venv
PYTHON := $(VENV)/bin/python
PEERS := $(patsubst tests/peers/%/requirements.txt,%,$(wildcard tests/peers/*/requirements.txt))
# What several of them import.
export PYTHONPATH := $(CURDIR)/tests/peers/common
export MYPYPATH := $(PYTHONPATH)

$(PYTHON):
	python3 -m venv $(VENV)

$(VENV)/%.installed: tests/peers/%/requirements.txt | $(PYTHON)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

.PHONY: lint-python
lint-python: $(PEERS:%=$(VENV)/%.installed)
	$(VENV)/bin/ruff check --no-cache .
	for peer in $(sort $(dir $(wildcard tests/peers/*/*.py))); do \
	  $(VENV)/bin/mypy --strict --cache-dir $(TARGET)/mypy $$peer || exit 1; \
	done
