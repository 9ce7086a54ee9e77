#!/bin/sh
# MediaMTX, an RTSP server, from conda-forge.
set -eu
command -v mediamtx >/dev/null || [ -x .tools/mediamtx/bin/mediamtx ] ||
    micromamba create --yes --quiet --prefix "$PWD/.tools/mediamtx" --channel conda-forge mediamtx
