#!/bin/sh
# Cargo runs OpenSSL's Configure through this. The crate asks for -O2 in every profile, which makes
# a newcomer wait for the quick build.
[ "$OPT_LEVEL" != 0 ] || set -- "$@" -O0 -pipe
exec "${PERL:-perl}" "$@"
