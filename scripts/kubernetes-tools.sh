#!/bin/sh
# Installs Helm, an API server, etcd, Compose and Prometheus into the folder given.
set -eu
command -v micromamba >/dev/null || { echo "These tests need micromamba on the PATH" >&2 && exit 1; }
micromamba create --yes --quiet --prefix "$1" --channel conda-forge \
  kubernetes-helm=4.2.0 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 docker-compose
# conda-forge's Prometheus lacks promtool.
cd "$1"
apt-get -qq download prometheus || { apt-get -qq update && apt-get -qq download prometheus; }
dpkg -x prometheus_*.deb prometheus
cp prometheus/usr/bin/prometheus prometheus/usr/bin/promtool bin/
