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
cp -R README.md CHANGELOG.md docs LICENSE-APACHE LICENSE-MIT "$doc/"
python3 -B make/licenses.py notices >"$doc/THIRD-PARTY-NOTICES"

cd "$out"
# Unpacked by root, the files must not belong to whoever has the builder's user id.
tar --owner=0 --group=0 --numeric-owner -czf "$name.tar.gz" "$name"
rm -r "$name"
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
echo "$out/$name.tar.gz"
