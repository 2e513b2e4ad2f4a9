#!/usr/bin/env bash
# Sets a control of the virtual camera as the page does, and finds it set again after a reconnect.
# It runs in the emulated PC, where Python would take long to start.
set -euo pipefail

PATH=$PATH:/usr/sbin:/sbin ip link set lo up
coproc tune {
    exec "$NZ_COMMAND" tune /dev/video2 --width 320 --height 180 --reconnect --backend cpu --save vivid.conf
}
server=$!
trap 'kill "$server"' EXIT
IFS=:/ read -r _ _ _ host port token _ <&"${tune[0]}"

# says METHOD REQUEST WORDS
says() {
    local socket reply
    exec {socket}<>"/dev/tcp/$host/$port"
    printf '%s /%s/%s HTTP/1.0\r\nHost: localhost\r\n\r\n' "$1" "$token" "$2" >&"$socket"
    reply=$(cat <&"$socket")
    exec {socket}>&-
    [[ $reply == *"$3"* ]]
}

has_brightness() {
    [[ $(v4l2-ctl -d 2 -C brightness 2>&1) == "brightness: $1" ]]
}

soon() {
    local deadline=$((SECONDS + 120))
    until "$@"; do
        ((SECONDS < deadline))
        sleep 0.3
    done
}

trap 'echo "on-vivid.sh: line $LINENO failed" >&2' ERR
soon says GET frame '"picture"'
says POST 'control?name=brightness&value=140' '"name":"brightness","value":140'
says POST 'control?name=brightness&value=999' 'must be from 0 to 255'
has_brightness 140
says POST 'control?name=gain_automatic&value=0' '"value":"brightness=140,gain_automatic=0,gain='
says POST 'control?name=gain_automatic&value=1' '"value":"brightness=140,gain_automatic=1"'

v4l2-ctl -d 2 -c brightness=100
has_brightness 100
v4l2-ctl -d 2 -c disconnect=1
soon has_brightness 140
says POST save 'nzv4l2src reconnect=true device=/dev/video2 preset-file='
grep -qx 'controls = brightness=140,gain_automatic=1' vivid.conf
echo "tune set a control, and set it again after a reconnect"
