#!/bin/bash
# GStreamer, whose test source stands in for a Jetson's camera.
set -eu
if ! gst-inspect-1.0 --exists videotestsrc 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        gstreamer1.0-tools gstreamer1.0-plugins-base
fi
