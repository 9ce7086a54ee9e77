#!/bin/bash
set -euo pipefail
packaging/need-packages.sh mosquitto openssl
