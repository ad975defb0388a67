# A shell in which `fetcher` and `analyzer` are on the PATH, and a run visits only a local web.

.PHONY: sandbox

sandbox: build
	@$(BIN)/local-web sandbox --dir $(TARGET)/sandbox
