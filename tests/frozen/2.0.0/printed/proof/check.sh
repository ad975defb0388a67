# Checks the proof in this folder, and prints what it proves.
#   sh check.sh CHECKPOINT [-CAfile ROOT.pem, or other options of `openssl ts -verify`]
set -euf; export LC_ALL=C
plain() { tr -c '\n -~' '?'; }
fail() { printf 'FAILED: %s\n' "$1" | plain >&2; exit 1; }
sum() { sha256sum | cut -c1-64; }
hashes() { grep -o "\"$1\":\"[0-9a-f]*" "$2" | cut -d'"' -f4; }
found=$(tr -cd 'a-z0-9/.-' < format.txt)
[ "$found" = wmrw-proof/1 ] || { echo "format.txt: its format is $found, and the newest that this script reads is wmrw-proof/1; upgrade it" >&2; exit 2; }
[ $# -gt 0 ] || { echo "usage: sh check.sh CHECKPOINT [-CAfile ROOT.pem]" >&2; exit 2; }
checkpoint=$(printf %s "$1" | tr A-F a-f); shift

# The shell, grep and awk each read a NUL in their own way. No honest line has a control character.
for file in claim.txt events.jsonl records.txt chains/robots-txt.jsonl chains/llms-txt.jsonl chains/rsl.jsonl; do
  [ ! -e "$file" ] || [ $(($(tr -d '\n -\377' < "$file" | wc -c))) = 0 ] || fail "$file has a control character"
done

# The chains lead to the checkpoint.
[ "$(sum < heads.txt)" = "$checkpoint" ] || fail "heads.txt is not that checkpoint's"
for signal in robots-txt llms-txt rsl; do
  chain=chains/$signal.jsonl hash=$(printf '%064d' 0)
  [ -s "$chain" ] || fail "$chain is missing"
  while IFS= read -r line || [ -n "$line" ]; do
    payload=${line#'{"payload":'}; payload=${payload%',"prevHash":'*}; prev=$hash
    hash=$(printf '%s\n%s' "$prev" "$payload" | sum)
    [ "$line" = '{"payload":'"$payload"',"prevHash":"'"$prev"'","chainHash":"'"$hash"'"}' ] || fail "$chain"
  done < "$chain"
  grep -qx "$hash" heads.txt || fail "$chain does not end at the checkpoint"
done

# The stamp is over this checkpoint. Only its token is signed.
export STAMPED=
if [ $# -gt 0 ]; then
  openssl ts -verify -data heads.txt -in checkpoint.tsr "$@" >&2 || fail "checkpoint.tsr"
  STAMPED=$(openssl ts -reply -in checkpoint.tsr -token_out -text 2>/dev/null | sed -n 's/^Time stamp: //p' | head -n 1)
  [ -n "$STAMPED" ] || fail "checkpoint.tsr has no time"
  stamp="The authority's stamp shows that they existed by $STAMPED."
elif [ -f checkpoint.tsr ]; then
  od -An -v -tx1 checkpoint.tsr | tr -d ' \n' | grep -q "$checkpoint" || fail "checkpoint.tsr is not that checkpoint's"
  stamp="The stamp was NOT checked. For that, add -CAfile and the root certificate of its authority."
else
  stamp="There is no stamp, so only the publication of the checkpoint shows when they existed."
fi

# The events are the last ones up to the claimed time: for each document of the last visit its last
# check, and its last clear answer. An event does not count if its time runs backwards, or lies
# more than 5 minutes after the stamp.
claim=$(awk '
function stop(why) { print why; failed = 1; exit 1 }
function text(part, name,    at) {
  if (!(at = index(part, "\"" name "\":\""))) return ""
  part = substr(part, at + length(name) + 4); gsub(/\\\\/, "?", part); gsub(/\\"/, "?", part)
  return substr(part, 1, index(part, "\"") - 1)
}
function seconds(year, month, day, clock,    hms) {
  split(clock, hms, ":"); if (month < 3) { year--; month += 12 }
  day += 365 * year + int(year / 4) - int(year / 100) + int(year / 400) + int((153 * month + 3) / 5)
  return ((day * 24 + hms[1]) * 60 + hms[2]) * 60 + hms[3]
}
function describe(    out, items, count, i, pair, star) {
  out = "  " time "  " state
  if (text(head, "message") != "") out = out ": " text(head, "message")
  if (text(head, "artifactSha256") != "") out = out ", artifacts/" text(head, "artifactSha256")
  if (signal == "robots-txt" && state == "not-observed") out = out "\n    every crawler: allowed"
  if (signal == "robots-txt" && match($0, /"verdicts":[{][^}]*/)) {
    pair = substr($0, RSTART + 12, RLENGTH - 12); star = text(pair, "*"); gsub(/"/, "", pair)
    count = split(pair, items, ",")
    for (i = 1; i <= count; i++) if (sub(/:/, ": ", items[i]) && items[i] !~ (": " star "$")) out = out "\n    " items[i]
    out = out "\n    * and every other listed token: " star
  }
  count = signal == "rsl" ? split($0, items, /[{]"content":/) : 0
  for (i = 2; i <= count; i++) {
    pair = "\"content\":" substr(items[i], 1, index(items[i] ",\"contents\":", ",\"contents\":"))
    out = out "\n    " text(pair, "element") " (" text(pair, "type") ") for " text(pair, "content") ": " text(pair, "text") " " text(pair, "currency")
  }
  return out
}
BEGIN {
  if (claimed = (getline line < "claim.txt") > 0) { split(line, words, " "); domain = words[1]; at = words[2] }
  if (split(ENVIRON["STAMPED"], words, " "))
    limit = 300 + seconds(words[4], (index("JanFebMarAprMayJunJulAugSepOctNovDec", words[1]) + 2) / 3, words[2], words[3])
}
{
  head = substr($0, 1, index($0, ",\"parsed\":")); tail = parts[split($0, parts, /,"parserVersion":/)]
  time = text(head, "observedAt"); signal = text(tail, "signal"); state = text(tail, "state")
}
FILENAME == "events.jsonl" {
  shown[$0] = 1; lines++
  if (claimed) next
  # A bundle of release 1.0.0 claims the time of its latest event.
  if (text(tail, "recordsSha256") != "") stop("claim.txt is missing")
  domain = text(head, "domain"); if (time > at) at = time
  next
}
{
  if (text(head, "domain") != domain || FILENAME != "chains/" signal ".jsonl") stop(FILENAME " is not that chain of " domain)
  is_clear = state == "observed" || state == "not-observed"
  is_late = limit && limit < seconds(substr(time, 1, 4) + 0, substr(time, 6, 2) + 0, substr(time, 9, 2), substr(time, 12, 12))
  if (is_late || time < latest[signal]) { if ($0 in shown) stop("the time " time " is false"); false_times++; next }
  latest[signal] = time; if (time > horizon) horizon = time
  # The licences are those of the last clear robots.txt. Release 1.0.0 took the last of any kind.
  if (signal == "robots-txt" && time <= at && (is_clear || !claimed || !("robots.txt" in clear))) start = time
  if (signal == "robots-txt" && time > at && end == "") end = time
  document = signal == "rsl" ? "licence " text(tail, "url") : substr(signal, 1, length(signal) - 4) ".txt"
  if (signal != "rsl" || (time >= start && (end == "" || time < end)))
    if (!(document in listed)) { listed[document] = 1; documents[++count] = document }
  if (time <= at) last[document] = NR
  if (time <= at && is_clear) clear[document] = NR
  if ($0 in shown) said[NR] = describe()
}
END {
  if (failed) exit 1
  form = at; gsub(/[0-9]/, "0", form)
  if (form != "0000-00-00T00:00:00.000Z" || start == "") stop("nothing had been observed by the claimed time")
  for (i = 1; i <= count; i++) {
    if (!((document = documents[i]) in last)) continue
    due = last[document]; other = (document in clear) ? clear[document] : due
    if (!(due in said) || !(other in said)) stop("events.jsonl lacks the last check of " document " up to " at)
    out = out document "\n" said[due] "\n"; wanted++
    if (other != due) { out = out said[other] "\n"; wanted++ }
  }
  if (wanted != lines) stop("events.jsonl has an event that is not among the last up to " at)
  printf "%s: the last checks up to %s\n\n%s\n", domain, (at < horizon ? at : horizon), out
  if (at > horizon) print "The claim is for " at ". This checkpoint has no later check of the domain, and cannot show that none was made since."
  if (false_times) print "Events that were passed over for false times: " false_times "."
}' events.jsonl chains/robots-txt.jsonl chains/llms-txt.jsonl chains/rsl.jsonl) || fail "$claim"

# The bodies and the WARC records are those that the events name.
for hash in $(hashes artifactSha256 events.jsonl); do
  [ "$(sum < "artifacts/$hash")" = "$hash" ] || fail "artifacts/$hash"
done
offset=0 checked=' '
[ ! -f records.txt ] || while read -r hash length; do
  case $length in '' | 0* | *[!0-9]*) fail records.txt ;; esac
  [ "$(tail -c "+$((offset + 1))" records.warc | head -c "$length" | sum)" = "$hash" ] || fail "records.warc"
  grep -q "\"recordsSha256\":\"$hash\"" chains/robots-txt.jsonl || fail "records.warc has a visit that no event names"
  offset=$((offset + length)) checked="$checked$hash "
done < records.txt
for hash in $(hashes recordsSha256 events.jsonl); do
  case $checked in *" $hash "*) ;; *) fail "records.warc lacks the visit of an event" ;; esac
done
rest=$(($(wc -c < records.warc) - offset))
[ "$rest" = 0 ] || grep -qv '"recordsSha256":"' chains/robots-txt.jsonl || fail "records.warc goes on after its visits"
grep -o '"warcRecordId":"[^"]*' events.jsonl | cut -d'"' -f4 | while read -r id; do
  grep -qF "Record-ID: $id" records.warc || fail "no record $id"
done

printf '%s\n\nThese events, their artifacts and %s bytes of records.warc hold to the checkpoint.\n%s\n' "$claim" "$offset" "$stamp" | plain
[ "$rest" = 0 ] || echo "The other $rest bytes of records.warc are NOT under the checkpoint: release 1.0.0 did not hash its visits."
