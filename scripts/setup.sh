#!/bin/sh
# Installs and builds, where that is not done yet. Several of the npm scripts may then run at once.
set -eu
[ -d node_modules ] || npm ci
if [ ! -e dist/.built ] || [ -n "$(find lib programs scripts package-lock.json -newer dist/.built)" ]; then
  npm run --silent build
fi
