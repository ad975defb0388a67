# `make demo` and `make test` need only Rust, a C compiler and Perl. The other targets are in make/.

# PROFILE=dev trades speed of running for speed of compiling.
PROFILE ?= release
TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
# Reference material and real-world files, for the targets that measure accuracy.
SHARED ?= ../shared
# Most end-to-end tests wait on a clock, so more of them can run than there are cores.
TEST_THREADS ?= 4

.PHONY: build test lint lint-shell

build:
	cargo build --locked --workspace --profile $(PROFILE) \
	    --bin fetcher --bin analyzer --bin local-web --bin ledger-demo

test:
	cargo build --locked --workspace
	RUST_TEST_THREADS=$(TEST_THREADS) cargo test --locked --workspace

# The only feature is the fuzz targets, which nothing else in CI compiles. It needs a C++ compiler.
lint:
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings

lint-shell:
	shellcheck .ci/run make/*.sh deploy/*.sh deploy/slurm/* tests/fuzz/instrument tests/peers/slurm/run \
	    tests/src/sandbox/fetcher.sh
	shellcheck --shell=sh --exclude=SC2094 analyzer/src/ledger/proof/check.sh

# The others name its targets as prerequisites.
include make/python.mk
include $(filter-out make/python.mk,$(wildcard make/*.mk))
