#!/usr/bin/env bash
# Installs what testing willviz and building its installers need, as root on Debian or Ubuntu.
set -euo pipefail

packages=(
    python3 python3-dev python3-venv g++ binutils fonts-dejavu-core xvfb xauth desktop-file-utils
    fonts-wqy-microhei  # the tests of the window in Chinese
    # What Qt loads: the list in willviz/ui/shell/preflight.py.
    libdbus-1-3 libegl1 libfontconfig1 libfreetype6 libgl1 libglib2.0-0 libwayland-client0
    libwayland-cursor0 libx11-6 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0
    libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-render0 libxcb-shape0 libxcb-shm0
    libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxcb-xkb1 libxcb1 libxkbcommon-x11-0
    libxkbcommon0 libzstd1 zlib1g
)
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -qq --yes --no-install-recommends "${packages[@]}"
