# The ledger on a local web that changes, and independent checks of what it writes.

LEDGER := $(TARGET)/demo-ledger
ledger = $(BIN)/analyzer ledger $(1) --data-dir $(LEDGER)/data

.PHONY: demo-ledger test-ledger ledger-passes

ledger-passes: build
	@rm -rf $(LEDGER)
	@WMRW_BIN=$(abspath $(BIN)) $(BIN)/ledger-demo $(LEDGER_FLAGS) $(LEDGER)

# `changes` exits with 1 when a meaning changed, as some do here.
demo-ledger: ledger-passes
	$(call ledger,history news.example)
	$(call ledger,changes --since 2000-01-01); test $$? = 1
	$(call ledger,at news.example $$(date -u +%Y-%m-%d) --token GPTBot)
	$(call ledger,site --out $(LEDGER)/pages)
	$(call ledger,verify --checkpoint $$(head -n 1 $(LEDGER)/checkpoints.txt))
	$(call ledger,prove news.example --at $$(date -u +%Y-%m-%d) --out $(LEDGER)/proof)
	cd $(LEDGER)/proof && sh check.sh $$(tail -n 1 ../checkpoints.txt)

# Needs openssl, faketime and Chromium. `openssl ts` makes and checks the stamps, another RFC 8785
# implementation recomputes every hash, and feedparser and Chromium read the pages.
test-ledger: LEDGER_FLAGS := --stamped
test-ledger: demo-ledger $(VENV)/ledger.installed
	cargo test --locked --workspace --test ledger -- --ignored --test-threads $(TEST_THREADS)
	cd $(LEDGER)/proof && openssl ts -verify -data heads.txt -in checkpoint.tsr -CAfile ../root.pem
	$(call ledger,export) > $(LEDGER)/events.jsonl
	$(PYTHON) tests/peers/ledger/recompute.py $(LEDGER)/events.jsonl $(LEDGER)/checkpoints.txt
	DEMO=$(LEDGER) $(PYTHON) -B -m unittest discover --start-directory tests/peers/ledger
