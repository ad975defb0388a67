.PHONY: test-slurm test-kubernetes

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-slurm: build
	tests/peers/slurm/run $(BIN) $(TARGET)/slurm

test-kubernetes: $(VENV)/kubernetes.installed
	$(PYTHON) tests/peers/kubernetes/check.py deploy/kubernetes.yaml
