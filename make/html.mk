# Holds what the analyzer sees in real pages against html5lib's tree.

.PHONY: accuracy-html

accuracy-html: measure $(VENV)/html.installed
	$(PYTHON) tests/peers/html/compare.py $(BIN)/measure $(SHARED)/corpus/html
