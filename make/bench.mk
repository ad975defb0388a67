# Speed and memory, as ratios to peers that run beside us. It needs nginx, wget, curl, openssl and
# GNU time, and an otherwise idle machine. BENCH names parts and options, such as `wire robots`.

BENCH ?=

.PHONY: bench
bench: build $(VENV)/bench.installed
	cargo build --locked --workspace --profile $(PROFILE) --bin floor
	cargo build --locked --release --target-dir $(TARGET)/conformance \
	  --manifest-path tests/peers/conformance/google/Cargo.toml
	PATH="$$PATH:/usr/sbin" $(PYTHON) -B tests/peers/bench/bench.py --bin $(BIN) \
	  --corpus $(SHARED)/corpus --scratch $(TARGET)/bench \
	  --robotstxt $(TARGET)/conformance/release/robotstxt-peer $(BENCH)
