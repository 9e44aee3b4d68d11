#!/bin/sh
# Usage: make-venv.sh PYTHON FOLDER [light]. Checks the prerequisites, then makes the environment.
# One for the light distribution needs no compiler, and starts out empty.
set -eu
python=$1
folder=$2

# Usage: missing WHAT DEBIAN-PACKAGES MACOS-REMEDY. Says how to get a prerequisite, and fails.
missing() {
  if [ "$(uname)" = Darwin ]; then remedy=$3; else remedy="sudo apt install $2"; fi
  echo "LoreDB needs $1. Try: $remedy" >&2
  exit 1
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
  missing "Python 3.11 or later" "python3.11 python3.11-venv python3.11-dev" "brew install python@3.13"
"$python" -c 'import ensurepip, venv' 2>/dev/null ||
  missing "Python's venv module" python3-venv "brew install python@3.13"
if [ "${3:-}" = light ]; then exec "$python" -m venv --clear "$folder"; fi

[ "${CHECK_WHEELS:-}" = no ] || "$python" "$(dirname "$0")/wheels.py"
compiler=${CXX:-c++}
"${compiler%% *}" --version >/dev/null 2>&1 ||
  missing "a C++ compiler, to build hnswlib" g++ "xcode-select --install"
headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
[ -f "$headers/Python.h" ] ||
  missing "Python's headers, to build hnswlib" python3-dev "brew install python@3.13"

"$python" -m venv "$folder"
