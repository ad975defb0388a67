#!/bin/sh
# The work of `make dist`: dist.sh BIN_DIR OUT_DIR NAME writes OUT_DIR/NAME.tar.gz and its SHA-256.
set -eu

bin=$1 out=$2 name=$3
root=$out/$name
doc=$root/share/doc/wmrw
rm -rf "$root"
mkdir -p "$root/bin" "$doc"

# completions BINARY SHELL PATH, where that shell looks under a prefix such as /usr/local.
completions() {
  mkdir -p "$(dirname "$root/share/$3")"
  "$bin/$1" completions "$2" >"$root/share/$3"
}

for binary in fetcher analyzer; do
  cp "$bin/$binary" "$root/bin/"
  "$bin/$binary" man --out "$root/share/man/man1" >/dev/null
  completions "$binary" bash "bash-completion/completions/$binary"
  completions "$binary" zsh "zsh/site-functions/_$binary"
  completions "$binary" fish "fish/vendor_completions.d/$binary.fish"
done
cp -R README.md CHANGELOG.md CONTRIBUTING.md docs LICENSE-APACHE LICENSE-MIT "$doc/"
mkdir "$doc/deploy" && cp deploy/ledger-daily.sh "$doc/deploy/"

crates=$(cargo tree --locked -p wmrw-fetcher -p wmrw-analyzer --edges normal --prefix none \
  --no-dedupe --format '{p} {l}')
# OpenSSL's source comes with a crate that only a build script depends on.
crates="$crates
$(cargo tree --locked -p openssl-src --depth 0 --format '{p} Apache-2.0')"
{
  echo 'fetcher and analyzer are built from these crates. Of several licences, a permissive one is taken.'
  echo 'psl holds the Public Suffix List (https://publicsuffix.org/list/), under the Mozilla Public License 2.0.'
  # Our own crates are shown with their folder.
  echo "$crates" | grep -v -e '(/' -e '^$' | sort -u | while read -r crate version licence; do
    printf '\n======== %s %s: %s\n' "$crate" "$version" "$licence"
    # At any depth, for the C libraries that some crates bundle.
    set -- "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${version#v}"
    cd "$1"
    find . -type f ! -name '*.rs' | grep -iE '/((un)?licen[cs]e|copying|copyright|notice)[^/]*$' |
      sort | while read -r file; do printf '\n-------- %s\n' "$file" && cat "$file"; done
  done
} >"$doc/THIRD-PARTY-NOTICES"

cd "$out"
# Unpacked by root, the files must not belong to whoever has the builder's user id.
tar --owner=0 --group=0 --numeric-owner -czf "$name.tar.gz" "$name"
rm -r "$name"
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$out/$name.tar.gz"
