#!/bin/bash
set -euo pipefail
[ -x /usr/sbin/mosquitto ] || tests/system/apt-install.sh mosquitto openssl
