#!/usr/bin/env bash
# Installs a .deb in a minimal Debian root, runs it as a learner would, and removes it.
#
#   sudo bash packaging/checks/clean-root.sh dist/willviz-*.deb [FOLDER]
#
# It needs debootstrap and Xvfb. FOLDER keeps the root, so that a second run is quick.
set -euo pipefail
package=$(realpath "${1:?Give the .deb to check.}")
root=$(realpath -m "${2:-$(dirname "$0")/../../build/clean-root}")
home="/home/Zoë Müller 教室"

if [[ ${WILLVIZ_OWN_MOUNTS:-} != 1 ]]; then
    # Every mount below then ends with this script, however it ends.
    WILLVIZ_OWN_MOUNTS=1 exec unshare --mount bash "$0" "$package" "$root"
fi

ok() { echo "ok     $*"; }
fail() { echo "FAILED $*" >&2; exit 1; }
inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }
# No network, no locale, and started in a folder of libraries that must not be loaded.
learner() {
    unshare --net chroot --userspec=1000:1000 "$root" \
        env -i --chdir="$home/Downloads" PATH=/usr/bin HOME="$home" DISPLAY=":$display" \
        QT_QPA_PLATFORM=xcb "$@"
}

if [[ ! -e $root/willviz-clean-root ]]; then
    [[ ! -e $root ]] || fail "$root is in the way: this script didn't finish making it"
    debootstrap --variant=minbase bookworm "$root" >/dev/null
    touch "$root/willviz-clean-root"
fi
rm -rf "${root:?}$home"
mkdir -p "$root/tmp/.X11-unix" "$root$home/Downloads" "$root/dev/shm"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/dev/shm"
touch "$root/willviz.deb"
mount --bind "$package" "$root/willviz.deb"

echo "Dpkg::Use-Pty false;" >"$root/etc/apt/apt.conf.d/no-terminal"
inside apt-get update -qq
inside apt-get install -qq --yes --reinstall --no-install-recommends /willviz.deb >/dev/null
ok "it installs with the dependencies that it declares"
! inside sh -c 'ls /usr/bin | grep -qE "^(python|gcc|cc$)"' || fail "the root has Python or a compiler"
ok "the root has no Python and no compiler"

# The X server stays outside, where its own libraries can't stand in for undeclared ones.
mount --bind "$root/tmp/.X11-unix" "$(mkdir -p /tmp/.X11-unix && echo /tmp/.X11-unix)"
chmod 1777 /tmp/.X11-unix
exec {numbers}< <(exec Xvfb -displayfd 1 -screen 0 1920x1200x24 -nolisten tcp -noreset)
server=$!
trap 'kill $server' EXIT
read -r display <&"$numbers"

for library in "$root"/opt/willviz/_internal/{,llama_cpp/lib/}lib*.so* libggml-cuda.so; do
    echo "not a library" >"$root$home/Downloads/${library##*/}"
done
chown -R 1000:1000 "$root$home"
mount --bind -o ro "$root/opt/willviz" "$root/opt/willviz"

learner LD_DEBUG=libs,files LD_DEBUG_OUTPUT="$home/loaded" willviz selftest
ok "the self-test passes offline, from a read-only install, in $home"
grep -qs libggml-cpu "$root$home"/loaded.* || fail "the loader's log is empty"
! grep -E "(trying file=[^/]|file=\./|file=$home)" "$root$home"/loaded.* ||
    fail "it looked for a library in the current folder"
ok "it looks for no library in the current folder"

learner willviz memory add "Zoë likes maps" >/dev/null
learner willviz ask "Hello" --max-tokens 4 --save "$home/première.willviz" >/dev/null
own() { find "$root$home" -type f -exec sha256sum {} + | sort; }
before=$(own)
umount --lazy "$root/opt/willviz" # a child process may still be ending
inside apt-get purge -qq --yes willviz >/dev/null
[[ ! -e $root/opt/willviz && -z $(find "$root"/{usr,etc} -iname "*willviz*") ]] ||
    fail "removal left files behind"
[[ $before == *première.willviz* && $before == *notes* && $(own) == "$before" ]] ||
    fail "removal touched the learner's files"
ok "removal takes all of its files, and leaves chats and notes"
inside apt-get autoremove -qq --yes --purge >/dev/null
