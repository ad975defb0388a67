# A real collection from list to report, and the report's checks against independent tools.

# LIST is a ranking to sample from; with SAMPLE=no, every site of it is visited.
# TRANCO=ID downloads a Tranco list in its place.
SURVEY_DIR ?= data/survey
SAMPLE ?= yes
# More options for `fetcher sample` and `fetcher run`, such as RUN_FLAGS='--limit 100'.
SAMPLE_FLAGS ?=
RUN_FLAGS ?=

REPORT_STUDY := $(TARGET)/report-study

# It needs an older jsonschema than frictionless does, so it has an environment of its own.
CFFCONVERT := $(VENV)-cff/bin/cffconvert

.PHONY: survey test-report

$(CFFCONVERT):
	python3 -m venv $(VENV)-cff
	$(VENV)-cff/bin/python -m pip install --quiet --disable-pip-version-check cffconvert==2.0.0

ifneq ($(filter survey,$(MAKECMDGOALS)),)
ifeq ($(and $(LIST)$(TRANCO),$(CONTACT)),)
$(error give a list and the page that explains your crawler: make survey LIST=top-1m.csv CONTACT=https://your.site/crawler)
endif
endif

# Contacts real sites. Call it again to resume.
survey: build
ifneq ($(SAMPLE),no)
	$(BIN)/fetcher sample $(if $(TRANCO),--tranco "$(TRANCO)","$(LIST)") --data-dir "$(SURVEY_DIR)" $(SAMPLE_FLAGS)
endif
	$(BIN)/fetcher run $(if $(filter no,$(SAMPLE)),"$(LIST)") --data-dir "$(SURVEY_DIR)" --contact "$(CONTACT)" $(RUN_FLAGS)
	$(BIN)/analyzer build --data-dir "$(SURVEY_DIR)"
	$(BIN)/analyzer export --data-dir "$(SURVEY_DIR)"
	$(BIN)/analyzer report --data-dir "$(SURVEY_DIR)"

# Samples the demo's web with unequal weights and stops short of the end, so that every part of
# the weighting is in play. A second study is stratified by a column too, and imported. Needs R with
# `survey`, pdflatex with booktabs, and Chromium on the PATH or in $CHROMIUM.
test-report: build $(VENV)/report.installed $(CFFCONVERT)
	@rm -rf $(REPORT_STUDY)
	$(BIN)/local-web demo --dir $(REPORT_STUDY) -- sh -c '\
	    $(BIN)/fetcher sample $(REPORT_STUDY)/sites.csv --data-dir $(REPORT_STUDY)/data \
	        --strata S1:1-1000:all,S2:1001-10000:45,S3:10001-100000:36,S4:100001-1000000:25 && \
	    $(BIN)/fetcher run --data-dir $(REPORT_STUDY)/data --contact https://lab.example/crawler \
	        --opt-out $(REPORT_STUDY)/opt-out.txt --gap 0ms --limit 154 \
	        --vantage-note "a local web of invented sites" "$$@"' sh
	$(BIN)/analyzer build --data-dir $(REPORT_STUDY)/data
	$(BIN)/fetcher sample $(REPORT_STUDY)/sites.csv --data-dir $(REPORT_STUDY)/crossed \
	    --strata A:1-10000:12,B:10001-1000000:7 --stratify-by trade
	$(BIN)/local-web past --waves 2 --dir $(REPORT_STUDY)/captures
	$(BIN)/fetcher import $$(ls $(REPORT_STUDY)/captures/*.warc.gz | tail -n 1) \
	    --data-dir $(REPORT_STUDY)/crossed --sample $(REPORT_STUDY)/crossed/sample.csv
	$(BIN)/analyzer build --data-dir $(REPORT_STUDY)/crossed
	CFFCONVERT=$(CFFCONVERT) ANALYZER=$(BIN)/analyzer STUDY=$(REPORT_STUDY)/data \
	    $(PYTHON) -B -m unittest discover --start-directory tests/peers/report
