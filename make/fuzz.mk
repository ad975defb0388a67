# Coverage-guided fuzzing of the parsers. It needs a C++ compiler. `make fuzz-robots` runs one.

FUZZ_SECONDS ?= 300
FUZZ_TARGETS := robots headers files page warc list
FUZZ := $(TARGET)/fuzz

.PHONY: fuzz fuzz-build

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-build:
	RUSTC_WORKSPACE_WRAPPER=$(CURDIR)/tests/fuzz/instrument \
	    cargo build --locked --workspace --features wmrw-fuzz/libfuzzer --bin fuzz

fuzz-%: fuzz-build
	@mkdir -p $(FUZZ)/$*
	WMRW_FUZZ=$* $(TARGET)/debug/fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=10 \
	    -artifact_prefix=$(FUZZ)/$*- $(FUZZ)/$* tests/fuzz/seeds/$*
