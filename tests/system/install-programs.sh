#!/bin/sh
# Installs the real programs that the system tests run against. It is quick when they are there.
set -eu
cd "$(dirname "$0")/../.."
for installer in tests/system/programs/*.sh; do
    bash "$installer"
done
