#!/bin/sh
# Installs Helm, an API server, two versions of etcd, Compose and Prometheus into the folder given.
set -eu
if ! command -v micromamba >/dev/null; then
  echo "These tests need micromamba on the PATH" >&2
  exit 1
fi
micromamba create --yes --quiet --prefix "$1" --channel conda-forge \
  kubernetes-helm=4.2.0 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 docker-compose
cd "$1"

# conda-forge's Prometheus lacks promtool.
apt-get -qq download prometheus || { apt-get -qq update && apt-get -qq download prometheus; }
dpkg -x prometheus_*.deb prometheus
cp prometheus/usr/bin/prometheus prometheus/usr/bin/promtool bin/

# conda-forge's etcd ends at 3.4. Debian 13's is fetched with lists of its own, apart from the system's.
mkdir -p apt/lists/partial
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [signed-by=$keyring] $mirror trixie main" >apt/sources.list
trixie_apt_get() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" "$@"
}
trixie_apt_get update
trixie_apt_get download etcd-server
dpkg -x etcd-server_3.5.*.deb etcd-3.5
cp etcd-3.5/usr/bin/etcd bin/etcd-3.5
