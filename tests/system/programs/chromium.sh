#!/bin/bash
set -euo pipefail
packaging/need-packages.sh chromium chromium-driver fonts-dejavu-core
