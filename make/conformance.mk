# Holds our robots.txt readings against Protego and the robotstxt crate, on real files.

.PHONY: conformance
conformance: build measure $(VENV)/conformance.installed
	cargo build --locked --release --target-dir $(TARGET)/conformance \
	  --manifest-path tests/peers/conformance/google/Cargo.toml
	$(PYTHON) -B tests/peers/conformance/compare.py --corpus $(SHARED)/corpus/robots --bin $(BIN) \
	  --robotstxt $(TARGET)/conformance/release/robotstxt-peer
