#!/bin/sh
# Prints the licence notices of Go and of each module that is linked into shadowlens for GOOS and GOARCH.
# Run it from the repository's root. It fails if one of them has no licence file.
set -eu

# notices NAME DIR prints the legal files that lie directly in DIR.
notices() {
	licensed=
	for file in "$2"/LICEN[CS]E* "$2"/Licen[cs]e* "$2"/COPYING* "$2"/NOTICE* "$2"/PATENTS*; do
		[ -f "$file" ] || continue
		case ${file##*/} in LICEN* | Licen* | COPYING*) licensed=yes ;; esac
		printf '\n==== %s: %s ====\n\n' "$1" "${file##*/}"
		cat "$file"
	done
	[ -n "$licensed" ] || { echo "$1 is linked into shadowlens, but $2 has no licence file" >&2; exit 1; }
}

modules=$(CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/shadowlens)

# Some packagers move Go's licence out of GOROOT. The Go project's own modules carry the same text.
goroot=$(go env GOROOT)
[ -f "$goroot/LICENSE" ] || goroot=$(go list -m -f '{{.Dir}}' golang.org/x/sys)

echo "The shadowlens program contains the following software."
notices "$(go env GOVERSION)" "$goroot"
echo "$modules" | LC_ALL=C sort -u | while read -r path version dir; do
	notices "$path $version" "$dir"
done
