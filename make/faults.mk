# The end-to-end tests beyond what `make test` runs.

.PHONY: faults snapshots

# The long form of the injected faults: 200 kills, 1,000 domains on one address.
faults:
	WMRW_LONG=1 cargo test --locked --workspace --test faults

# Writes the scenarios' records and the list of flags anew. Read `git diff` afterwards: it shows what moved.
snapshots:
	rm -rf tests/tests/study/snapshots
	INSTA_UPDATE=always cargo test --locked --workspace --test study --test cli
