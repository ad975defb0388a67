# Other people's WARC readers against archives that the real fetcher wrote.

INTEROP := $(abspath $(TARGET)/interop)

.PHONY: interop
interop: $(VENV)/interop.installed
	@rm -rf $(INTEROP)
	cargo build --locked --workspace
	WMRW_INTEROP_DIR=$(INTEROP) cargo test --locked --workspace --test archive real_run
	$(PYTHON) tests/peers/interop/verify.py $(INTEROP)
