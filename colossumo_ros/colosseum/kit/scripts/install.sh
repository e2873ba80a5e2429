#!/bin/sh
# Run as root on a node, with the kit where it is to stay.
#   sh install.sh           for an image that a batch job will use
#   sh install.sh NODE_ID   in an interactive reservation
#   sh install.sh --check   only checks that the kit can run here; it needs no root
set -e
kit=$(cd "$(dirname "$0")" && pwd)
# A copy through some file systems loses these.
[ ! -d "$kit/runtime/system" ] || chmod +x "$kit"/runtime/system/glibc/ld-linux*
chmod +x "$kit/colossumo" "$kit/radio.sh"
exec sh "$kit/runtime/launch.sh" python colossumo_ros.colosseum.job.install "$@"
