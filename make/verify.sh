#!/bin/sh
# The work of `make verify`: verify.sh PROFILE TARGET_DIR PROFILE_DIR, with DATA, BASE and CODEBOOK set.
set -eu

profile=$1
mkdir -p "$2/verify"
target=$(cd "$2" && pwd)
cache=$target/verify
new_analyzer=$target/$3/analyzer
base_analyzer=$cache/target/$3/analyzer

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 2; }

compile() { cargo build --locked --workspace --bin analyzer --profile "$profile"; }

# build ANALYZER OUT [FLAG...]. Exit 1 with records means that a site was lost, which the build has
# said; the others can still be compared.
build() {
  analyzer=$1 out=$2 built=0
  shift 2
  rm -rf "$out"
  "$analyzer" build --data-dir "$DATA" --out "$out" "$@" >/dev/null || built=$?
  [ "$built" -le 1 ] && [ -f "$out/build.json" ]
}

# Untracked files do not count: a stray list of sites must not turn the check into HEAD against HEAD.
default_base() {
  if [ -n "$(git --no-optional-locks status --porcelain --untracked-files=no)" ]; then
    echo HEAD
  else
    echo 'HEAD~1'
  fi
}

# The base has a work tree and an index of its own, so the checkout and its repository stay as they
# are, and only the files that differ from the last base are written again.
compile_base() {
  mkdir -p "$cache/base"
  GIT_INDEX_FILE=$cache/index git --work-tree="$cache/base" read-tree --reset -u "$commit" || return
  # Both versions share the compiled dependencies. Cargo would take one's crates for the other's,
  # but it keeps apart what went through a wrapper.
  if [ ! -x "$cache/rustc" ]; then
    printf '#!/bin/sh\nexec "$@"\n' >"$cache/rustc"
    chmod +x "$cache/rustc"
  fi
  (
    cd "$cache/base" && [ -f Cargo.toml ] || exit
    export RUSTC_WORKSPACE_WRAPPER="$cache/rustc" CARGO_TARGET_DIR="$cache/target"
    export CARGO_BUILD_BUILD_DIR="${CARGO_BUILD_BUILD_DIR:-$target}"
    compile
  )
}

[ -d "$DATA/archive" ] ||
  fail "$DATA has no archive; set DATA to the --data-dir of a \`fetcher run\`"

if [ -n "$CODEBOOK" ] && [ -z "$BASE" ]; then
  # The codebook under test may be shared/codebook.json itself, which compiling would build in.
  if [ ! -x "$new_analyzer" ]; then
    compile
  elif [ -n "$(find analyzer/src shared -type f -newer "$new_analyzer")" ]; then
    say "note: $new_analyzer is older than its source; \`make build PROFILE=$profile\` brings it up to date"
  fi
  old_analyzer=$new_analyzer
  old='the built-in codebook'
else
  git rev-parse --git-dir >/dev/null 2>&1 ||
    fail "this is no git checkout, so there is no earlier version; CODEBOOK=FILE needs none"
  BASE=${BASE:-$(default_base)}
  commit=$(git rev-parse --verify --quiet --end-of-options "$BASE^{commit}") ||
    fail "$BASE is no commit of this repository; set BASE to a branch, a tag or a commit"
  old_analyzer=$base_analyzer
  old="$BASE ($(git rev-parse --short "$commit"))"
  compile
fi

say "Reading $DATA with ${CODEBOOK:-the working tree}"
build "$new_analyzer" "$cache/new" ${CODEBOOK:+--codebook "$CODEBOOK"} || exit 2

if [ "$old_analyzer" = "$base_analyzer" ]; then
  compile_base || fail "the analyzer of $old cannot be compiled; choose a later BASE"
fi
say "Reading $DATA with $old"
build "$old_analyzer" "$cache/old" ||
  fail "$old is too old to read the archive in $DATA; choose a later BASE"

status=0
"$new_analyzer" diff "$cache/old" "$cache/new" || status=$?
[ "$status" -ne 1 ] || say "Every changed site: $new_analyzer diff $cache/old $cache/new --json"
exit "$status"
