#!/bin/sh
# Succeeds if any of these paths differs from CI_BASE, or else from where this branch left
# origin/main. With CI_ALL set, or nothing to compare with, everything counts as changed.
if [ -n "${CI_ALL:-}" ]; then exit 0; fi
base=${CI_BASE:-$(git merge-base HEAD origin/main 2>/dev/null)} || exit 0
# On origin/main itself, the change is the last commit.
if [ "$base" = "$(git rev-parse HEAD)" ]; then base=HEAD~1; fi
! git diff --quiet "$base" -- "$@" 2>/dev/null
