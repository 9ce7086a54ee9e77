#!/bin/sh
# GStreamer, whose test source stands in for a Jetson's camera.
exec packaging/need-packages.sh gstreamer1.0-tools gstreamer1.0-plugins-base
