#!/usr/bin/env bash
# Runs a command beside the kernel's test camera, vivid, in an emulated PC.
#   with-vivid.sh --prepare     fetch QEMU and Debian's kernel into the cache; nothing is installed
#   with-vivid.sh COMMAND...    boot, run COMMAND in this folder, and exit with its status
# Status 77 means that the rig cannot run here, or has not been prepared.
#
# The guest has no network, sees this machine's files read-only, and inherits the variables NZ_*.
# /dev/video0 is single-planar, /dev/video1 multi-planar, and /dev/video2 a webcam with fixed modes.
set -euo pipefail

rig=${NZ_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nonzero}/vivid-1
limit_seconds=${NZ_VIVID_SECONDS:-900}

skip() {
    echo "skipped: $1"
    exit 77
}

# Package lists and archives go under $1, so this needs no root and leaves the system alone.
download() {
    local apt=(-qq -o "Dir::State::lists=$1/lists" -o "Dir::Cache=$1" -o Debug::NoLocking=1
        -o "APT::Sandbox::User=$(id -un)")
    local kernel
    mkdir -p "$1"/{lists,archives}/partial
    apt-get "${apt[@]}" update
    kernel=$(apt-cache "${apt[@]:1}" depends linux-image-amd64 2>/dev/null |
        awk '$1 == "Depends:" { print $2 }') || true
    [[ $kernel ]] || skip "the vivid rig needs Debian's linux-image-amd64"
    apt-get "${apt[@]}" install -y --download-only --no-install-recommends qemu-system-x86
    (cd "$1/archives" && apt-get "${apt[@]}" download busybox-static qemu-system-{x86,common,data} seabios)
    (cd "$1" && apt-get "${apt[@]}" download "$kernel")
}

# vivid, the shared folders' file system, and the modules that they need.
build_initrd() {
    local busybox=$1 kernel=$2 tree=$3 version module
    version=$(basename "$kernel"/lib/modules/*)
    mkdir -p "$tree/bin" "$tree/lib/modules/$version"
    cp "$busybox" "$tree/bin"
    "$busybox" depmod -b "$kernel" "$version"
    grep -E '/(vivid|9p|9pnet_virtio|virtio_pci)\.ko[.a-z]*:' "$kernel/lib/modules/$version/modules.dep" |
        tr -s ': ' '\n' | sort -u | while read -r module; do
        cp "$kernel/lib/modules/$version/$module" "$tree/lib/modules/$version"
    done
    "$busybox" depmod -b "$tree" "$version"
    cat >"$tree/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir /proc /job /root-fs
mount -t proc proc /proc
modprobe -a virtio_pci 9pnet_virtio 9p
mount -t 9p -o trans=virtio,version=9p2000.L job /job
sh /job/boot >/job/output 2>&1
echo $? >/job/status
poweroff -f
INIT
    chmod +x "$tree/init"
    (cd "$tree" && find . | "$busybox" cpio -o -H newc 2>/dev/null)
}

# An emulated processor takes longer to inflate the kernel than to boot it.
inflate_kernel() {
    local start
    start=$(LC_ALL=C grep -aboP -m1 '\xfd7zXZ' "$1" | LC_ALL=C sed -n '1s/:.*//p') || true
    if [[ $start ]]; then
        xz -dc --single-stream < <(tail -c "+$((start + 1))" "$1")
    else
        cat "$1"
    fi
}

prepare() {
    [[ -d $rig ]] && return
    [[ $(uname -m) == x86_64 ]] || skip "the vivid rig runs on x86-64 only"
    command -v apt-get >/dev/null || skip "the vivid rig needs apt-get"
    mkdir -p "$(dirname "$rig")"
    work=$(mktemp -d "$rig.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    download "$work/apt"

    local package
    mkdir "$work/rig"
    for package in "$work"/apt/archives/*.deb; do
        dpkg -x "$package" "$work/rig/tools"
    done
    dpkg -x "$work"/apt/linux-image-*.deb "$work/kernel"
    [[ -d $work/kernel/lib ]] || ln -s usr/lib "$work/kernel/lib"
    build_initrd "$(find "$work/rig/tools" -type f -path '*bin/busybox')" "$work/kernel" \
        "$work/tree" >"$work/rig/initrd"
    inflate_kernel "$work"/kernel/boot/vmlinuz-* >"$work/rig/kernel"
    mv -T "$work/rig" "$rig"
}

write_job() {
    cat >"$work/boot" <<'BOOT'
set -e
mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000,ro,cache=loose root /root-fs
cd /root-fs
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs dev dev
mount -t tmpfs run run
cp /job/command run
modprobe vivid n_devs=3 node_types=1,1,1 multiplanar=1,2,1 num_inputs=1,1,1 input_types=3,3,0
exec chroot . /bin/bash /run/command
BOOT
    {
        echo 'export PATH=/usr/bin:/bin HOME=/run TMPDIR=/run LANG=C.UTF-8 PYTHONDONTWRITEBYTECODE=1'
        for name in "${!NZ_@}"; do
            printf 'export %s=%q\n' "$name" "${!name}"
        done
        printf 'cd %q && exec' "$PWD"
        printf ' %q' "$@"
    } >"$work/command"
}

boot() {
    local tools=$rig/tools libraries=lib/x86_64-linux-gnu
    LD_LIBRARY_PATH=$tools/usr/$libraries:$tools/$libraries \
        QEMU_MODULE_DIR=$tools/usr/$libraries/qemu \
        timeout --foreground "$limit_seconds" "$tools/usr/bin/qemu-system-x86_64" \
        -L "$tools/usr/share/qemu" -L "$tools/usr/share/seabios" \
        -accel tcg -cpu max -m 1G -nodefaults -nic none -display none -no-reboot \
        -serial "file:$work/console" -kernel "$rig/kernel" -initrd "$rig/initrd" \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off' \
        -virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap \
        -virtfs "local,path=${work//,/,,},mount_tag=job,security_model=none" </dev/null
}

run_in_guest() {
    [[ -d $rig ]] || skip "run tests/rigs/with-vivid.sh --prepare first"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    write_job "$@"
    boot || echo "with-vivid.sh: QEMU failed, or ran for more than $limit_seconds s" >&2
    [[ -e $work/output ]] && cat "$work/output"
    if [[ ! -s $work/status ]]; then
        cat "$work/console" >&2
        exit 1
    fi
    exit "$(<"$work/status")"
}

case ${1-} in
--prepare) prepare ;;
'' | -*)
    sed -n '2,8s/^# \?//p' "$0" >&2
    exit 2
    ;;
*) run_in_guest "$@" ;;
esac
