#!/bin/bash
# systemd-analyze judges the unit, and shellcheck the installer.
set -eu
packaging/need-packages.sh systemd shellcheck
