#!/bin/sh
# Succeeds if any of these paths differs from CI_BASE, or else from where this branch left
# origin/main. With CI_ALL set, or nothing to compare with, everything counts as changed.
[ -z "${CI_ALL:-}" ] || exit 0
base=${CI_BASE:-$(git merge-base HEAD origin/main 2>/dev/null)} || exit 0
[ "$base" != "$(git rev-parse HEAD)" ] || base=HEAD~1
! git diff --quiet "$base" -- "$@" 2>/dev/null
