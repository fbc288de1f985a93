#!/usr/bin/env bash
# Builds static binaries, a .deb and an .rpm of each Linux one, and SHA256SUMS.
set -euo pipefail

usage() {
	echo "usage: [DIST=folder] deploy/release.sh VERSION [OS/ARCH...]" >&2
	echo "VERSION is like 1.4.0 or 1.4.0-rc1. The default is Linux and macOS, each for amd64 and arm64, into dist/." >&2
	exit 2
}

[[ ${1:-} =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || usage
version=${1#v}
shift
[[ $# -gt 0 ]] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
for target; do
	[[ $target =~ ^(linux|darwin)/(amd64|arm64)$ ]] || usage
	if [[ $target == linux/* ]] && ! command -v nfpm >/dev/null; then
		echo "nfpm is not on PATH; run: go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.47.0" >&2
		exit 1
	fi
done

root=$(cd "$(dirname "$0")/.." && pwd)
dist=${DIST:-$root/dist}
mkdir -p "$dist"
dist=$(cd "$dist" && pwd)
cd "$root"

built=()
for target; do
	os=${target%/*} arch=${target#*/}
	name=findingsync_${version}_${os}_${arch}
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -o "$dist/$name" \
		-ldflags "-s -w -X github.com/findingsync/findingsync/cmd.version=$version" ./cmd/findingsync
	built+=("$name")
	[[ $os == linux ]] || continue
	for format in deb rpm; do
		VERSION=$version ARCH=$arch BINARY=$dist/$name \
			nfpm package --config deploy/package/nfpm.yaml --packager "$format" --target "$dist/$name.$format" >/dev/null
		built+=("$name.$format")
	done
done

cd "$dist"
if command -v sha256sum >/dev/null; then
	sha256sum "${built[@]}"
else
	shasum -a 256 "${built[@]}"
fi | tee SHA256SUMS
