#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, since DDS announces itself by
# multicast. Its shared memory is private too, so it cannot meet another ROS on this machine.
set -euo pipefail

isolate=(unshare --net --mount)
((EUID == 0)) || isolate+=(--user --map-root-user)
prepare='ip link set lo up && mount -t tmpfs shm /dev/shm'
export PATH=$PATH:/usr/sbin:/sbin ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
if ! "${isolate[@]}" sh -c "$prepare"; then
    echo "skipped: a private network cannot be made here, and ROS is not run without one"
    exit 77
fi
exec "${isolate[@]}" sh -c "$prepare"' && exec "$@"' sh "$@"
