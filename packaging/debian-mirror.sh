#!/bin/sh
# Prints the Debian mirror that apt is set to use. Elsewhere than on Debian, set DEBIAN_MIRROR.
# shellcheck disable=SC1091,SC2016
set -eu

. /etc/os-release
if [ -z "${DEBIAN_MIRROR-}" ] && [ "$ID" = debian ]; then
    DEBIAN_MIRROR=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: $VERSION_CODENAME" "Component: main" | sed -n 1p)
fi
echo "${DEBIAN_MIRROR:?apt has no Debian source here; set this to the URL of a mirror}"
