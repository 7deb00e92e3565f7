#!/usr/bin/env bash
# Builds a static trawl for each platform into dist/, as archives with checksums.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v zip >/dev/null; then
	echo "the Windows archives need zip: install it and run make dist again" >&2
	exit 1
fi

version=$(sed -n 's/^.Version = "\(.*\)"$/\1/p' internal/app/app.go)
rm -rf dist
mkdir dist

for os in linux darwin windows; do
	for arch in amd64 arm64; do
		name=trawl-$version-$os-$arch
		echo "building $name" >&2
		CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags='-s -w' -o "dist/$name/" ./cmd/trawl
		cp -R README.md docs examples "dist/$name"
		if [ "$os" = windows ]; then
			(cd dist && zip -qr "$name.zip" "$name")
		else
			tar -C dist -czf "dist/$name.tar.gz" "$name"
		fi
		rm -r "dist/$name"
	done
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum trawl-*; else shasum -a 256 trawl-*; fi >SHA256SUMS
cat SHA256SUMS
