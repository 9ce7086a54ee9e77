#!/bin/sh
# Installs those of the named Debian packages that this machine lacks.
set -eu

missing=
for package; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=$([ "$(id -u)" = 0 ] || echo sudo)
# One unreachable third-party source must not stop the install.
$as_root apt-get -qq update || true
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    install --no-install-recommends $missing >/dev/null
