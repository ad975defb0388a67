set -eu; export LC_ALL=C
fail() { echo "FAILED: $1" >&2; exit 1; }
sum() { sha256sum | cut -c1-64; }
field() { grep -o "\"$1\":\"[^\"]*" events.jsonl | cut -d'"' -f4; }
found=$(tr -cd 'a-z0-9/.-' < format.txt)
[ "$found" = wmrw-proof/1 ] || { echo "format.txt: its format is $found, and the newest that this script reads is wmrw-proof/1; upgrade it" >&2; exit 2; }
[ "$(sum < heads.txt)" = "$1" ] || fail "heads.txt is not that checkpoint's"
for chain in chains/*; do
  hash=$(printf '%064d' 0)
  while IFS= read -r line || [ -n "$line" ]; do
    payload=${line#'{"payload":'}; payload=${payload%',"prevHash":'*}; prev=$hash
    hash=$(printf '%s\n%s' "$prev" "$payload" | sum)
    [ "$line" = '{"payload":'"$payload"',"prevHash":"'"$prev"'","chainHash":"'"$hash"'"}' ] || fail "$chain"
  done < "$chain"
  grep -qx "$hash" heads.txt || fail "$chain does not end at the checkpoint"
done
grep -q . events.jsonl || fail "events.jsonl has no event"
[ "$(awk 1 chains/* | grep -cvxFf - events.jsonl)" = 0 ] || fail "an event is in no chain"
for a in $(field artifactSha256); do [ "$(sum < "artifacts/$a")" = "$a" ] || fail "artifacts/$a"; done
for id in $(field warcRecordId); do grep -qF "Record-ID: $id" records.warc || fail "no record $id"; done
echo "The $(grep -c . events.jsonl) events and their artifacts hold to the checkpoint."
echo "The headers and bodies in records.warc were not checked."
