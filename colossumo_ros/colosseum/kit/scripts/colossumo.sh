#!/bin/sh
# The colossumo command on a node: `node`, `doctor`, and `run` with --no-report.
program=sumo
[ "$1" = node ] && program=python
exec sh "$(dirname "$0")/runtime/launch.sh" "$program" colossumo_ros "$@"
