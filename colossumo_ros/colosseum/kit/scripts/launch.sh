#!/bin/sh
# Starts one of the kit's programs with the kit's libraries.
#   launch.sh python MODULE ...   a module of colossumo_ros
#   launch.sh sumo MODULE ...     the same, able to load SUMO
#   launch.sh broker ...          mosquitto
runtime=$(cd "$(dirname "$0")" && pwd)
system=$runtime/system
loader=$system/glibc/ld-linux-x86-64.so.2
program=$1
shift

if [ "$program" = broker ]; then
    [ -d "$system" ] || PATH=$PATH:/usr/sbin exec mosquitto "$@"
    exec "$loader" --library-path "$system/glibc:$system/broker" "$system/broker/mosquitto" "$@"
fi

python=$runtime/../python/bin/python3
[ -x "$python" ] || python=$(command -v python3.10) || {
    echo "this image has no Python 3.10; unpack one as python/ in the kit" >&2
    exit 1
}
set -- "$python" -I -X utf8 "$runtime/boot.py" "$@"
[ "$program" = sumo ] || exec "$@"
export XDG_CACHE_HOME="$runtime/cache" # it has the converted map
[ -d "$system" ] || exec "$@"

# SUMO's system libraries come from the machine that made the kit, and Python's from this one. A
# program runs on a newer C library than its own but not on an older, so the newer of the two serves.
ours=$(cat "$system/glibc/version")
if [ "$({ echo "$ours" && getconf GNU_LIBC_VERSION; } | sort -V | tail -n 1)" = "$ours" ]; then
    exec "$loader" --library-path "$system/glibc:$system/sumo" "$@"
fi
LD_LIBRARY_PATH=$system/sumo exec "$@"
