#!/bin/sh
# Prints the Debian mirror that apt is set to use. Elsewhere than on Debian, set DEBIAN_MIRROR.
set -eu

# shellcheck disable=SC1091,SC2016
mirror=${DEBIAN_MIRROR:-$(
    . /etc/os-release
    [ "$ID" = debian ] && apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: $VERSION_CODENAME" "Component: main" | sed -n 1p || true
)}
echo "${mirror:?apt has no Debian source here; set DEBIAN_MIRROR to the URL of a mirror}"
