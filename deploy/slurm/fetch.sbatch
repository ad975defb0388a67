#!/usr/bin/env bash
# One shard. Arguments: SAMPLE WORK_DIR SHARDS [options of fetcher run].
#SBATCH --job-name=wmrw-fetch
#SBATCH --time=12:00:00
#SBATCH --mem=2G
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@900
set -u

sample=$1
data=$2/shards/$SLURM_ARRAY_TASK_ID
shard=$SLURM_ARRAY_TASK_ID/$3
more=()
[[ ! -e $2/opt-out.txt ]] || more=(--opt-out "$2/opt-out.txt")
shift 3

sites_done() {
  fetcher status --data-dir "$data" --json 2>/dev/null | sed -n 's/^  "done": \([0-9]*\),$/\1/p'
}
before=$(sites_done)

fetcher run "$sample" --data-dir "$data" --shard "$shard" --fail-if-stopped "${more[@]}" "$@" &
fetcher=$!
# The warning, 15 minutes before the time limit, becomes the one signal that drains the fetcher.
warned=
trap 'warned=yes; kill -TERM "$fetcher"' USR1
# Slurm sends its own SIGTERM to the fetcher too, and a second one would cut the sites off.
trap : TERM
while kill -0 "$fetcher" 2>/dev/null; do
  wait "$fetcher"
done
wait "$fetcher"
status=$?

if ((status == 75)) && [[ $warned ]]; then
  after=$(sites_done)
  if ((${after:-0} <= ${before:-0})); then
    echo "Shard $shard finished no site in its time, so it is not requeued." >&2
    exit 1
  fi
  scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
