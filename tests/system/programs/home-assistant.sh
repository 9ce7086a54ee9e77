#!/bin/sh
# Real Home Assistant and its pytest plugin, in .tools/home-assistant. It needs a newer Python
# than the project does, so it gets its own from conda-forge.
set -eu
cd "$(dirname "$0")/../../.."

prefix="$PWD/.tools/home-assistant"
packages="pytest-homeassistant-custom-component==0.13.375 PyTurboJPEG==1.8.3"

[ "$(cat "$prefix/.installed" 2>/dev/null)" = "$packages" ] && exit 0
rm -rf "$prefix"
micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge 'python>=3.14.2,<3.15' uv
# shellcheck disable=SC2086
"$prefix/bin/uv" pip install --quiet --python "$prefix/bin/python" $packages
echo "$packages" > "$prefix/.installed"
