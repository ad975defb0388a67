#!/usr/bin/env bash
# Merges the shards of WORK_DIR, and builds their records.
#SBATCH --job-name=wmrw-build
#SBATCH --time=04:00:00
#SBATCH --mem=2G
#SBATCH --cpus-per-task=2
set -eu

if [[ ! -e $1/data/run-manifest.json ]]; then
  fetcher merge "$1"/shards/* --data-dir "$1/data"
fi
analyzer build --data-dir "$1/data" --threads "$SLURM_CPUS_PER_TASK"
