# Builds one archive with two analyzers, or two codebooks, and fails when the records differ.
#   make verify [BASE=REF] [DATA=DIR] [CODEBOOK=FILE]

.PHONY: verify test-verify

verify: export BASE := $(BASE)
verify: export CODEBOOK := $(CODEBOOK)
verify: export DATA := $(DATA)
verify:
	@[ -n "$$DATA" ] || [ -d '$(DEMO)/data/archive' ] || $(MAKE) demo
	@DATA="$${DATA:-$(DEMO)/data}" sh make/verify.sh '$(PROFILE)' '$(TARGET)' '$(notdir $(BIN))'

# These compile the analyzer in a scratch clone, so `make test` leaves them out.
test-verify:
	cargo test --locked --workspace --test verify -- --ignored
