# The main job from end to end, on webs of made-up sites that are served on loopback.

DEMO := $(TARGET)/demo
CORPUS_RUN := $(TARGET)/corpus-run
# Options of `local-web corpus`. With none, the files' Crawl-delay lines hold: allow ten minutes.
CORPUS_WEB ?= --no-crawl-delay

.PHONY: demo corpus-run

# Imports each file of $(1)/captures as a wave of $(1)/past, with the options $(2).
import-waves = for warc in $(1)/captures/*.warc.gz; do \
	  $(BIN)/fetcher import $$warc $(2) --data-dir $(1)/past/$$(basename $$warc .warc.gz) || exit 1; \
	done

# Collects 200 invented sites, builds their records and reports on them. Then it imports their
# invented past, and draws the trend that ends in that collection.
demo: build
	@rm -rf $(DEMO)
	$(BIN)/local-web demo --dir $(DEMO) -- \
	    $(BIN)/fetcher run $(DEMO)/sites.csv --data-dir $(DEMO)/data \
	    --contact https://lab.example/crawler --opt-out $(DEMO)/opt-out.txt --gap 100ms \
	    --vantage-note "The demo's local web of invented sites"
	$(BIN)/analyzer build --data-dir $(DEMO)/data
	@$(BIN)/local-web check --data-dir $(DEMO)/data
	$(BIN)/analyzer report --data-dir $(DEMO)/data --by trade
	$(BIN)/local-web past --dir $(DEMO)/captures
	$(call import-waves,$(DEMO),--sample $(DEMO)/data/sample.csv)
	$(BIN)/analyzer trend $(DEMO)/past $(DEMO)/data --out $(DEMO)/trend --by trade

# Collects 1,200 sites that serve real content under made-up names. Then it draws the trend of the
# corpus's dated sets of robots.txt files, each of which has its own sites.
corpus-run: build
	@rm -rf $(CORPUS_RUN)
	$(BIN)/local-web corpus --corpus $(SHARED)/corpus $(CORPUS_WEB) --dir $(CORPUS_RUN) -- \
	    $(BIN)/fetcher run $(CORPUS_RUN)/sites.csv --data-dir $(CORPUS_RUN)/data \
	    --contact https://lab.example/crawler --gap 20ms --concurrency 300
	$(BIN)/analyzer build --data-dir $(CORPUS_RUN)/data
	$(BIN)/local-web check --data-dir $(CORPUS_RUN)/data
	$(BIN)/local-web past --corpus $(SHARED)/corpus --dir $(CORPUS_RUN)/captures
	$(call import-waves,$(CORPUS_RUN))
	$(BIN)/analyzer trend $(CORPUS_RUN)/past --out $(CORPUS_RUN)/trend
