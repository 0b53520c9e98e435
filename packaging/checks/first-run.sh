#!/usr/bin/env bash
# Gives the README's first command to a Debian root that has only Python and Qt's libraries.
#
#   sudo bash packaging/checks/first-run.sh [FOLDER]
#
# It times lesson 1 against a bare install of Qt, pyqtgraph and numpy. In the same window it then
# asks for the model, and gets a live reply. It needs debootstrap, rsync, Xvfb, xdotool and a
# network. FOLDER keeps the root, so that a second run is quicker.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
root=$(realpath -m "${1:-$source/build/first-run}")
home="/home/Zoë Müller 教室"
most_percent=250

if [[ ${WILLVIZ_OWN_MOUNTS:-} != 1 ]]; then
    # Every mount below then ends with this script, however it ends.
    WILLVIZ_OWN_MOUNTS=1 exec unshare --mount bash "$0" "$root"
fi

ok() { echo "ok     $*"; }
fail() { echo "FAILED $*" >&2; exit 1; }
now() { date +%s%3N; }
busy() { cut -d' ' -f1 /proc/loadavg; }
inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }

# Of this machine's settings, a learner gets only those that reach its network.
mapfile -t network < <(env | grep -iE '^((https?|all|no)_proxy|PIP_INDEX_URL|HF_HUB_\w+|HF_ENDPOINT)=')
certificates=/etc/ssl/certs/ca-certificates.crt
learner() {
    exec chroot --userspec=1000:1000 "$root" env -i --chdir="$1" HOME="$1" PATH=/usr/bin \
        LANG=C.UTF-8 DISPLAY="$DISPLAY" {PIP_CERT,SSL_CERT_FILE}=$certificates "${network[@]}" "${@:2}"
}

# Waits at most this many seconds for a command to succeed, while the app is still running.
within() {
    local deadline=$((SECONDS + $1))
    until "${@:2}" &>/dev/null; do
        kill -0 "$app" || fail "the app ended before: ${*:2}"
        ((SECONDS < deadline)) || fail "after $1 s, still not: ${*:2}"
        sleep 0.2
    done
}
window() { xdotool search --onlyvisible --name "$1"; }
press() { xdotool windowfocus --sync "$(window "$1")" sleep 1 key "$2"; }
has_reply() { grep -qs '"call":{' "$data"/chats/*.willviz; }
is_running() { [[ -n $(find /proc/[0-9]*/root -maxdepth 0 -lname "$root" 2>/dev/null) ]]; }

if [[ ! -e $root/willviz-first-run ]]; then
    [[ ! -e $root ]] || fail "$root is in the way: this script didn't finish making it"
    debootstrap --variant=minbase bookworm "$root" >/dev/null
    touch "$root/willviz-first-run"
fi
mkdir -p "$root/tmp/.X11-unix" "$root/dev/shm" /tmp/.X11-unix
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/dev/shm"
mapfile -t libraries < <(grep -oE '\b(lib|zlib)[a-z0-9.-]+' "$source/packaging/debian-packages.sh")
inside apt-get update -qq
inside apt-get install -qq --yes --no-install-recommends -o Dpkg::Use-Pty=false \
    python3 python3-venv fonts-dejavu-core "${libraries[@]}" >/dev/null
cp "$certificates" "$root$certificates"
! grep -E '^(.*-)?(cc|c\+\+|gcc|g\+\+|clang.*|ld|as|ar|make|cmake|ninja)$' <(ls "$root/usr/bin") ||
    fail "the root has build tools"
ok "the root has no compiler, linker or make"

rm -rf "${root:?}"/home/*
mkdir -p "$root$home" "$root/home/bare"
rsync --archive --exclude=.git --exclude-from="$source/.gitignore" "$source/" "$root$home/willviz"
chown -R 1000:1000 "$root"/home/*

# The X server stays outside, where its own libraries can't stand in for missing ones.
chmod 1777 "$root/tmp/.X11-unix"
mount --bind "$root/tmp/.X11-unix" /tmp/.X11-unix
exec {numbers}< <(exec Xvfb -displayfd 1 -screen 0 1400x800x24 -nolisten tcp -noreset)
server=$!
trap 'kill $server ${app:-} 2>/dev/null' EXIT
read -r display <&"$numbers"
export DISPLAY=:$display

# Each side has a home of its own, and so an empty cache.
mapfile -t bare < <(grep -oE '(PySide6-Essentials|pyqtgraph|numpy)>=[^"]*' "$source/pyproject.toml")
load=$(busy) began=$(now)
(learner /home/bare sh -c 'python3 -m venv bare && bare/bin/pip install -q "$@"' sh "${bare[@]}")
baseline=$(($(now) - began))

lesson=$(sed -n 's/^title = "\(.*\)"/\1/p;T;q' "$source"/resources/lessons/01-*.toml)
began=$(now)
(learner "$home" env --chdir=willviz python3 packaging/run.py) &
app=$!
within 900 window "^$lesson"
taken=$(($(now) - began))
percent=$((100 * taken / baseline))
figures="lesson 1 took $taken ms, and the bare install $baseline ms: $percent%"
figures+=" (load $load, then $(busy), on $(nproc) cores)"
if ((percent <= most_percent)); then ok "$figures"; else echo "FAILED $figures" >&2; fi

data=$root$home/.local/share/willviz
order=$root$home/willviz/.venv/willviz-engine-order.json
[[ -e $order ]] || fail "the engine was set up before the lesson"
press "^$lesson" ctrl+shift+m
within 60 window '^Models'
press '^Models' Return
within 3600 test ! -e "$order"
ok "the engine was ready $((($(now) - began) / 1000)) s after the command"
within 1800 compgen -G "$data/models/*.gguf"
ok "the model was ready after $((($(now) - began) / 1000)) s"
[[ -z $(find "$root$home" "$root/tmp" -iname 'zig*' -not -name '*.cmake') ]] || fail "zig is still there"
ok "the compiler is gone"

press "^$lesson" ctrl+n
within 60 window '^willviz$'
xdotool sleep 1 type "My name is Priya."
xdotool key Return
within 300 has_reply
ok "the same window got a live reply"

kill "$app"
wait "$app" || fail "the app didn't close cleanly"
sleep 1
! is_running || fail "a process is still running in the root"
ok "closing it leaves nothing running"
((percent <= most_percent)) || fail "lesson 1 may take at most $most_percent%"
