#!/bin/sh
# Puts Go into a folder, with Debian's builds of gRPC, protobuf and their plugins, so that the Go
# example builds where no module proxy can be reached. Needs micromamba and apt.
set -eu
target=$1
rm -rf "$target"
micromamba create --yes --quiet --prefix "$target" --channel conda-forge go-nocgo=1.26.3

downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT
cd "$downloads"
download() {
  apt-get download -qq protoc-gen-go protoc-gen-go-grpc \
    golang-google-grpc-dev golang-google-protobuf-dev golang-google-genproto-dev \
    golang-github-golang-protobuf-1-5-dev \
    golang-golang-x-net-dev golang-golang-x-sys-dev golang-golang-x-text-dev
}
download || { apt-get update -qq && download; }
for package in *.deb; do dpkg -x "$package" unpacked; done
mv unpacked/usr/share/gocode "$target/gopath"
mv unpacked/usr/bin/* "$target/bin"
