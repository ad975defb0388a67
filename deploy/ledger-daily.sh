#!/bin/sh
# The ledger's daily job: visit, append, stamp, verify, and raise what needs a person.
# Run it with the folder that holds watched.txt. docs/ledger.md has the schedule.
#
#   CONTACT=https://lab.example/crawler TSA=https://tsa.example/tsr sh ledger-daily.sh /srv/ledger
#
# It prints nothing on a quiet day. Otherwise it exits with the sum of these:
#   4 changed, 8 unverified, 16 failed, 32 corrupt
#
# Settings, from the environment:
#   CONTACT        the page that explains the crawler
#   TSA            the time-stamping authorities, with spaces between them
#   DAYS           without a clear answer, before a document is raised [default: 3]
#   NOTIFY         a command that takes the alarms on standard input, and fails unless they were sent
#   NETWORK_FLAGS  more options for `fetcher run` and `fetcher timestamp`
#   RUN_FLAGS, VERIFY_FLAGS  more options for `fetcher run` and `analyzer ledger verify`

# shellcheck disable=SC2086 # The flags are lists of words.
set -uf
changed=4 unverified=8 failed=16 corrupt=32
if [ $# != 1 ] || [ -z "${CONTACT:-}" ] || [ -z "${TSA+set}" ]; then
  echo "usage: CONTACT=URL TSA=URL sh $0 FOLDER    (TSA may be empty, for no stamps)" >&2
  exit 2
fi
cd "$1" || exit 2
work=$(mktemp -d) || exit "$failed"
trap 'rm -rf "$work"' EXIT
trap 'exit "$failed"' HUP INT TERM
status=0

# Runs a command, and keeps what it wrote.
step() {
  "$@" >"$work/out" 2>"$work/err"
  code=$?
  { echo "\$ $*"; cat "$work/err" "$work/out"; } >>last.log
}
# Raises what the last step wrote, under this code and heading.
raise() {
  status=$((status | $1))
  { echo "$2"; cat "$work/out"; tail -n 20 "$work/err"; echo; } >>"$work/alarms"
}
# Exit 1 of the last step is a finding, with this code and heading. Any other is a failure.
judge() {
  case $code in
    0) ;;
    1) raise "$1" "$2" ;;
    *) raise "$failed" "FAILED: $3" ;;
  esac
}
ledger() { step analyzer ledger "$@" --data-dir daily; }

date -u >last.log
# The cursor: the last checkpoint that was sound, and whose changes were delivered.
cursor=
[ ! -e daily-checkpoints.txt ] || cursor=$(tail -n 1 daily-checkpoints.txt) || exit "$failed"

step fetcher run watched.txt --profile ledger --data-dir daily --contact "$CONTACT" ${NETWORK_FLAGS:-} ${RUN_FLAGS:-}
[ "$code" = 0 ] || raise "$failed" "FAILED: the visits"

ledger append
checkpoint=$(cat "$work/out")
judge "$corrupt" "CORRUPT: the append met damage" "the append"

for authority in ${checkpoint:+$TSA}; do
  step fetcher timestamp --data-dir daily --tsa "$authority" --contact "$CONTACT" ${NETWORK_FLAGS:-}
  if [ "$code" != 0 ]; then
    raise "$failed" "FAILED: the stamp"
  elif grep -q '^warning' "$work/err"; then
    raise "$failed" "FAILED: the clocks of this machine and the authority differ"
  else
    sha256sum "$(cat "$work/out")" >>daily-stamps.txt || raise "$failed" "FAILED: noting the stamp"
  fi
done
# The ledger cannot know of a stamp that was taken out of it.
if [ -s daily-stamps.txt ]; then
  step sha256sum --check --quiet daily-stamps.txt
  [ "$code" = 0 ] || raise "$corrupt" "CORRUPT: a stamp of daily-stamps.txt is gone or has changed"
fi

ledger verify ${cursor:+--checkpoint "$cursor"} ${VERIFY_FLAGS:-}
judge "$corrupt" "CORRUPT: the ledger does not verify" "the verification"
[ "$code" = 0 ] || checkpoint=

if [ -n "$cursor" ]; then ledger changes --after "$cursor"; else ledger changes --since 1970-01-01; fi
judge "$changed" "CHANGED: a watched domain says something else" "the list of changes"
[ "$code" -le 1 ] || checkpoint=

ledger gaps --days "${DAYS:-3}"
judge "$unverified" "UNVERIFIED: a change here would go unseen" "the list of gaps"

# The cursor moves last. If the job dies before, tomorrow's raises the same again.
if [ "$status" != 0 ]; then
  { date -u; cat "$work/alarms"; } >>alarms.log && cat "$work/alarms" || exit $((status | failed))
  [ -z "${NOTIFY:-}" ] || sh -c "$NOTIFY" <"$work/alarms" || exit $((status | failed))
fi
if [ -n "$checkpoint" ] && [ "$checkpoint" != "$cursor" ]; then
  echo "$checkpoint" >>daily-checkpoints.txt || exit $((status | failed))
fi
exit "$status"
