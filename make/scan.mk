# The scan: a small check of each site's readiness for AI agents.

SCAN_DIR ?= data/scan
# More options for `fetcher run` and `analyzer scorecard`, such as --token or --codebook.
RUN_FLAGS ?=
SCORECARD_FLAGS ?=

DEMO_SCAN := $(TARGET)/demo-scan

.PHONY: scan demo-scan test-scan

ifneq ($(filter scan,$(MAKECMDGOALS)),)
ifeq ($(and $(LIST),$(CONTACT)),)
$(error give a list and the page that explains your crawler: make scan LIST=sites.txt CONTACT=https://your.site/crawler)
endif
endif

# Contacts real sites, scores them, and deletes the responses that were scored.
# The purge runs also after a fault in the scoring, since it spares what has no snapshot.
scan: build
	$(BIN)/fetcher run "$(LIST)" --profile scan --data-dir "$(SCAN_DIR)" --contact "$(CONTACT)" $(RUN_FLAGS)
	$(BIN)/analyzer scorecard --data-dir "$(SCAN_DIR)" $(SCORECARD_FLAGS); scored=$$?; \
	    $(BIN)/fetcher purge --bodies --data-dir "$(SCAN_DIR)" && exit $$scored

# The same on a local web of invented sites.
demo-scan: build
	@rm -rf $(DEMO_SCAN)
	$(BIN)/local-web scan --dir $(DEMO_SCAN) -- \
	    $(BIN)/fetcher run tests/src/sites/scan.csv --profile scan --data-dir $(DEMO_SCAN)/data \
	    --contact https://lab.example/crawler --opt-out $(DEMO_SCAN)/opt-out.txt --gap 100ms
	$(BIN)/analyzer scorecard --data-dir $(DEMO_SCAN)/data
	$(BIN)/fetcher purge --bodies --data-dir $(DEMO_SCAN)/data
	$(BIN)/fetcher policy --profile scan --contact https://lab.example/crawler \
	    --email crawler@lab.example > $(DEMO_SCAN)/crawler.html

# Opens the demo's pages in Chromium, which must be on the PATH or in $CHROMIUM.
test-scan: demo-scan $(VENV)/scan.installed
	DEMO=$(DEMO_SCAN) $(PYTHON) -B -m unittest discover --start-directory tests/peers/scan
