#!/bin/sh
# Prints the first Python on PATH for which the dependencies have wheels. Failing that, it prints
# the first that is new enough, or nothing.
fallback=
for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue
  if "$python" "$(dirname "$0")/wheels.py" 2>/dev/null; then
    echo "$python"
    exit
  fi
  fallback=${fallback:-$python}
done
echo "$fallback"
