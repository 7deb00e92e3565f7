#!/usr/bin/env bash
# Builds a release archive for each platform into dist/, with checksums. An archive holds trawl,
# the CDK app, the built functions, the manual, and the licences of all that is linked into them.
#
#   tools/dist.sh [OS/ARCH...]     the platforms; by default all six
#   DIST=FOLDER                    another folder than dist/
#   FUNCTION_ARCHS=amd64           fewer of Lambda's architectures than both
set -euo pipefail
cd "$(dirname "$0")/.."

platforms=("$@")
[ $# -gt 0 ] || platforms=({linux,darwin,windows}/{amd64,arm64})
dist=${DIST:-dist}
version=$(sed -n 's/^.Version = "\(.*\)"$/\1/p' internal/app/app.go)
export CGO_ENABLED=0

fail() {
	echo "$*" >&2
	exit 1
}

if [[ ${platforms[*]} = *windows* ]] && ! command -v zip >/dev/null; then
	fail "the Windows archives need zip: install it and run make dist again"
fi

# copy_notices FROM TO copies the licence and notice files under a folder, and fails if there are none.
copy_notices() {
	local file
	while read -r file; do
		mkdir -p "$2/$(dirname "$file")"
		cat "$1/$file" >"$2/$file"
	done < <(cd "$1" && find . -name testdata -prune -o -type f ! -name '*.go' \
		\( -iname '*licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' -o -iname 'patents*' \) -print)
	[ -d "$2" ] || fail "$1 has no licence file, so it cannot go into an archive"
}

# notices FOLDER PROGRAM... copies the notices of Go and of each module that the programs say they contain.
notices() {
	local into=$1 modules module dir
	shift
	modules=$(go version -m "$@" | awk '$1 == "dep" { print $2 }' | sort -u | xargs go list -m -f '{{.Path}} {{.Dir}}')
	while read -r module dir; do
		# A module may lie within another's folder, so each gets a name of its own.
		copy_notices "$dir" "$into/${module//\//_}"
	done <<<"$modules"
	mkdir "$into/go"
	# Some packagers of Go keep its licence beside GOROOT, or leave it to the system's own folder.
	for dir in "$(go env GOROOT)" "$(go env GOROOT)/.." "$(go list -m -f '{{.Dir}}' golang.org/x/text)"; do
		if [ -f "$dir/LICENSE" ]; then
			cat "$dir/LICENSE" >"$into/go/LICENSE"
			return
		fi
	done
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$dist"
dist=$(cd "$dist" && pwd)
rm -f "$dist"/trawl-*.{tar.gz,zip}

for arch in ${FUNCTION_ARCHS:-arm64 amd64}; do
	echo "building the functions for $arch" >&2
	GOOS=linux GOARCH=$arch go build -trimpath -buildvcs=false -tags lambda.norpc -ldflags='-s -w -buildid=' \
		-o "$work/functions/$arch/" ./functions/...
done

for platform in "${platforms[@]}"; do
	os=${platform%/*} arch=${platform#*/}
	name=trawl-$version-$os-$arch
	root=$work/$name
	echo "building $name" >&2
	suffix=$(GOOS=$os go env GOEXE)
	GOOS=$os GOARCH=$arch go build -trimpath -ldflags='-s -w' -o "$root/trawl$suffix" ./cmd/trawl
	GOOS=$os GOARCH=$arch go build -trimpath -ldflags='-s -w' -o "$root/trawl-cdk$suffix" ./infra
	cp -R README.md docs examples "$work/functions" "$root"
	notices "$root/licenses" "$root"/trawl* "$root"/functions/*/*
	if [ "$os" = windows ]; then
		(cd "$work" && zip -qr "$dist/$name.zip" "$name")
	else
		tar -C "$work" -czf "$dist/$name.tar.gz" "$name"
	fi
	rm -r "$root"
done

cd "$dist"
if command -v sha256sum >/dev/null; then sha256sum trawl-*; else shasum -a 256 trawl-*; fi >SHA256SUMS
cat SHA256SUMS
