#!/bin/sh
# Prints the first Python on PATH that is new enough, or nothing.
for python in python3 python3.13 python3.12 python3.11 python3.14 python; do
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    echo "$python"
    break
  fi
done
