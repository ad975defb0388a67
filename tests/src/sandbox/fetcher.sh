#!/bin/sh
# The sandbox's `fetcher`: the real one, with the flags that point a run at the local web.
set -eu
case "${1-} $* " in
sample*" --help ") exec "$SANDBOX_FETCHER" "$@" ;;
sample*" --tranco "* | sample*" --tranco="*)
  echo "error: the sandbox downloads nothing; sample ranking.csv instead" >&2
  exit 2
  ;;
history*" --help " | history*" -h " | history*" --dry-run "*) exec "$SANDBOX_FETCHER" "$@" ;;
history*)
  echo "error: the sandbox asks no web archive; add --dry-run" >&2
  exit 2
  ;;
"run "*" --gap"*) ;;
"run "*) set -- "$@" --gap 20ms ;;
*) exec "$SANDBOX_FETCHER" "$@" ;;
esac
exec "$SANDBOX_FETCHER" "$@" --resolver "$SANDBOX_RESOLVER" --ca-file "$SANDBOX_CA_FILE" \
  --allow-net "$SANDBOX_ALLOW_NET" --port-map "$SANDBOX_PORT_MAP"
