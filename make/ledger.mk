# The ledger on a local web that changes, and an independent check of its hashes.

LEDGER := $(TARGET)/demo-ledger
ledger = $(BIN)/analyzer ledger $(1) --data-dir $(LEDGER)/data

.PHONY: demo-ledger test-ledger ledger-passes

ledger-passes: build
	@rm -rf $(LEDGER)
	@WMRW_BIN=$(abspath $(BIN)) $(BIN)/ledger-demo $(LEDGER)

# `changes` exits with 1 when a meaning changed, as some do here.
demo-ledger: ledger-passes
	$(call ledger,history news.example)
	$(call ledger,changes --since 2000-01-01); test $$? = 1
	$(call ledger,verify --checkpoint $$(head -n 1 $(LEDGER)/checkpoints.txt))
	$(call ledger,prove news.example --at $$(date -u +%Y-%m-%d) --out $(LEDGER)/proof)
	cd $(LEDGER)/proof && sh check.sh $$(tail -n 1 ../checkpoints.txt)

# Another RFC 8785 implementation recomputes every hash and checkpoint.
test-ledger: ledger-passes
	@$(MAKE) --silent $(VENV)/ledger.installed
	$(call ledger,export) > $(LEDGER)/events.jsonl
	$(PYTHON) tests/peers/ledger/recompute.py $(LEDGER)/events.jsonl $(LEDGER)/checkpoints.txt
