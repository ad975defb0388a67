# Other people's WARC readers against archives that the real fetcher wrote, and their replay tools
# against the exports.

INTEROP := $(abspath $(TARGET)/interop)

.PHONY: interop
interop: $(VENV)/interop.installed
	@rm -rf $(INTEROP)
	cargo build --locked --workspace
	WMRW_INTEROP_DIR=$(INTEROP) cargo test --locked --workspace --test archive -- real_run exporting
	$(PYTHON) tests/peers/interop/verify.py $(INTEROP)
	$(PYTHON) tests/peers/interop/replay.py $(INTEROP)/exports
