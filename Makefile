# `make help` lists the everyday targets. The others are in make/, each under a comment.

# What is installed, measured or run on real data is fully optimised. All else shares the quick build
# of the tests. PROFILE=dev or PROFILE=release overrules that.
OPTIMISED := build dist test-install survey scan bench corpus-run conformance measure accuracy-% $(if $(DATA),verify)
PROFILE ?= $(if $(filter $(OPTIMISED),$(or $(MAKECMDGOALS),build)),release,dev)
TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
# Reference material and real-world files, for the targets that measure accuracy.
SHARED ?= ../shared
# Most end-to-end tests wait on a clock, so more of them can run than there are cores.
TEST_THREADS ?= 4

.PHONY: build help test units lint lint-shell

build:
	cargo build --locked --workspace --profile $(PROFILE) \
	    --bin fetcher --bin analyzer --bin local-web --bin ledger-demo

help:
	@printf '%s\n' \
	  'make demo         survey 200 invented sites, and write their report and trend' \
	  'make demo-ledger  watch a few invented sites, and prove what one of them said' \
	  'make demo-scan    grade invented sites on their readiness for AI agents' \
	  'make sandbox      open a shell in which the commands of the guide reach only invented sites' \
	  'make build        compile the optimised fetcher and analyzer into target/release' \
	  'make survey       survey real sites: LIST=FILE CONTACT=URL' \
	  'make test         run the tests' \
	  'make lint         check the formatting, and run clippy' \
	  'make verify       show which records a change moved: [BASE=REF] [DATA=DIR] [CODEBOOK=FILE]'

# Cargo would run one suite at a time. The longest goes first, and the others run beside it.
SUITES := $(basename $(notdir $(wildcard */tests/*.rs tests/*/tests/*.rs) \
    $(patsubst %/main.rs,%,$(wildcard */tests/*/main.rs tests/*/tests/*/main.rs))))
cargo-test = RUST_TEST_THREADS=$(TEST_THREADS) cargo test --locked --workspace

test:
	cargo build --locked --workspace
	$(cargo-test) --no-run
	@$(MAKE) --no-print-directory --jobs=2 --output-sync suite-faults units $(SUITES:%=suite-%)

suite-%:
	$(cargo-test) --test $*

units:
	$(cargo-test) --lib --bins
	$(cargo-test) --doc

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
