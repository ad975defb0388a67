.PHONY: test-slurm

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: build
	tests/peers/slurm/run $(BIN) $(TARGET)/slurm
