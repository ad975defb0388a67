#!/usr/bin/env bash
# Merges the shards of WORK_DIR, and builds their records.
#SBATCH --job-name=wmrw-build
#SBATCH --time=04:00:00
#SBATCH --mem=2G
#SBATCH --cpus-per-task=2
set -eu

more=()
[[ ! -e $1/opt-out.txt ]] || more=(--opt-out "$1/opt-out.txt")
fetcher merge "$1"/shards/* --data-dir "$1/data" "${more[@]}"
analyzer build --data-dir "$1/data" --threads "$SLURM_CPUS_PER_TASK"
