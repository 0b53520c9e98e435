#!/usr/bin/env bash
# Runs willviz's Windows side under Wine, as a user called "张 Željko". On Debian 12, x86-64.
#
#   bash packaging/checks/windows.sh                    every step below but the last
#   bash packaging/checks/windows.sh set-up             Wine, Python, llama.cpp and the model
#   bash packaging/checks/windows.sh engine             the engine's set-up, with no compiler
#   bash packaging/checks/windows.sh tests [ARGUMENTS]  the tests without a window, or pytest
#   bash packaging/checks/windows.sh window             a few tests of the window
#   bash packaging/checks/windows.sh selftest           the self-test, from the source
#   bash packaging/checks/windows.sh bundle             the bundle, and its self-test
#   bash packaging/checks/windows.sh python ARGUMENTS   the environment's Python, in the checkout
#
# It needs micromamba, and root if Debian's packages are missing. All that it makes is kept in
# WILLVIZ_WINE, by default ~/.cache/willviz/wine, and so are the self-tests' screenshots.
set -euo pipefail
set -a # each step runs in a shell of its own, which needs these variables and functions

root=$(realpath "$(dirname "$0")/../..")
cache=$(realpath -m "${WILLVIZ_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/willviz/wine}")
llama=$(grep -o 'llama-cpp-python==[0-9.]*' "$root/pyproject.toml")
mingw=x86_64-w64-mingw32
model=smollm2-135m

# The name has a space, a letter of Windows' Western code page and a letter outside it.
export USER="张 Željko" LC_ALL=C.UTF-8 WINEPREFIX=$cache/prefix WINEDEBUG=-all
# Wine's ucrtbase lacks a function that numpy calls, and its debugger makes a crash hang.
export WINEDLLOVERRIDES='mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d;ucrtbase=n,b;mscms=n'
export WINEPATH='C:\Python311;C:\Python311\Library\bin' # PyInstaller looks for conda's DLLs here
export WILLVIZ_PORTABLE=1 PIP_COMPILE=0 # most modules are never imported
unset CMAKE_ARGS PYTHON{PATH,HOME,UTF8,IOENCODING,DONTWRITEBYTECODE} QT_QPA_PLATFORM \
    WILLVIZ_{HOME,MODELS}
drive=$WINEPREFIX/drive_c
system=$drive/windows/system32
checkout=$drive/users/$USER/willviz

# Windows' Python can't write to a file that Linux opened, so its output goes through a pipe. Wine's
# desktop may inherit that pipe, so its end isn't waited for.
windows() { wine "$@" </dev/null &> >(cat); }
run_py() { (cd "$checkout" && windows python.exe packaging/run.py "$@"); }
conda() { micromamba create --quiet --yes --platform win-64 -c conda-forge --prefix "$@"; }

# Runs a function unless it has already succeeded with the same text and the same inputs.
once() {
    local stamp=$cache/$1.done key
    key=$({ declare -f "$1" && echo "${@:2}"; } | sha256sum)
    [[ -e $stamp && $(<"$stamp") == "$key" ]] || { rm -f "$stamp"; "$1"; echo "$key" >"$stamp"; }
}

debian_packages() {
    local packages=(wine wine64 fonts-wine g++-mingw-w64-x86-64-posix cmake ninja-build
        python3-venv rsync xvfb)
    if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "${packages[@]}" 2>&1 | sort -u) != installed ]]
    then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
            "${packages[@]}"
    fi
}

# Visual Studio doesn't run under Wine, so the wheel that run.py would compile is made here.
llama_wheel() {
    local work=$cache/${llama/==/-}
    local pip=$work/venv/bin/pip libraries=$work/source/llama_cpp/lib
    python3 -m venv "$work/venv"
    "$pip" download --quiet --no-deps --no-binary=llama-cpp-python --dest "$work" "$llama"
    mkdir -p "$libraries"
    tar -xf "$work"/*.tar.gz -C "$work/source" --strip-components=1 --exclude=.gitignore
    # The define hides a Windows 10 structure that these headers lack.
    cmake -S "$work/source/vendor/llama.cpp" -B "$work/build" -G Ninja --log-level=WARNING \
        -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_COMPILER="$mingw-gcc-posix" -DCMAKE_CXX_COMPILER="$mingw-g++-posix" \
        -DCMAKE_RC_COMPILER="$mingw-windres" -DCMAKE_C_FLAGS=-D_WIN32_WINNT=0x0601 \
        -DCMAKE_PROJECT_llama.cpp_INCLUDE="$root/packaging/portable-llama.cmake" \
        -DBUILD_SHARED_LIBS=ON -DWILLVIZ_VARIANTS=haswell \
        -DGGML_{BACKEND_DL,CPU_ALL_VARIANTS}=ON -DGGML_{NATIVE,OPENMP,CCACHE}=OFF \
        -DLLAMA_BUILD_{TESTS,TOOLS,EXAMPLES,SERVER,APP}=OFF -DLLAMA_OPENSSL=OFF
    ninja -C "$work/build" -j "$(nproc)" --quiet llama ggml-cpu-haswell
    cp "$work"/build/bin/{ggml*,libllama}.dll "$libraries"
    for name in libstdc++-6 libgcc_s_seh-1 libwinpthread-1; do
        cp "$("$mingw-g++-posix" -print-file-name="$name.dll")" "$libraries"
    done
    "$mingw-strip" "$libraries"/*.dll
    cp "$work/source/vendor/llama.cpp/LICENSE" "$libraries/llama.cpp-LICENSE"
    rm -rf "$cache/wheel"
    "$pip" wheel --quiet --no-deps --config-settings=wheel.cmake=false -w "$cache/wheel" "$work/source"
}

windows_python() {
    rm -rf "$drive/Python311"
    conda "$drive/Python311" python=3.11 pip
    rm -rf "${drive:?}"/Python311/{lib,bin} # to Wine, lib and Lib are one name
    cp --remove-destination "$drive/Python311/ucrtbase.dll" "$system" # for the bundle's numpy
    windows winecfg -v win10
    windows python.exe -m compileall -q -x 'test|lib2to3|idlelib|site-packages' 'C:\Python311\Lib'
}

# Stand-ins for three parts of Windows 10 that Wine 8 lacks.
missing_libraries() {
    local work=$cache/stand-ins compile=("$mingw-gcc-posix" -shared)
    rm -rf "$work" "$system"/{icu*,bcryptprimitives,mscms}.dll
    conda "$work" --no-deps icu

    # Qt asks for ICU's functions by their bare names, and conda's end in a version.
    cp "$work"/Library/bin/icu{uc,dt}[0-9]*.dll "$system"
    {
        echo EXPORTS
        "$mingw-objdump" -p "$system"/icuuc[0-9]*.dll |
            sed -nE 's/^\s*\[ *[0-9]+\] (u\w+)_([0-9]+)$/\1 = icuuc\2.\1_\2/p'
    } >"$work/icuuc.def"
    "${compile[@]}" -nostdlib -Wl,-e,0 -o "$system/icuuc.dll" "$work/icuuc.def"

    # Packages written in Rust take their random numbers from here.
    "${compile[@]}" -o "$system/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C

    # Wine's own aborts when Qt asks for the screen's colour profile.
    printf 'long long %s(void) { return 0; }\n' GetColorProfileFromHandle CloseColorProfile \
        WcsCreateIccProfile OpenColorProfileW | "${compile[@]}" -o "$system/mscms.dll" -x c -
}

copy_checkout() {
    rsync --recursive --checksum --delete --exclude=.git --exclude-from="$root/.gitignore" \
        "$root/" "$checkout"
}

set_up() {
    once llama_wheel "$llama" "$(cat "$root"/packaging/{lean,portable}-llama.cmake)"
    once windows_python
    once missing_libraries
    copy_checkout
    # With the wheel in its cache, run.py does the rest as it would on a laptop.
    cd "$checkout/packaging"
    windows python.exe -c 'import pathlib, shutil, sys; from bootstrap.llama_wheel import folder
shutil.copytree(sys.argv[1], folder(pathlib.Path(".."), portable=True), dirs_exist_ok=True)' \
        "$(winepath --windows "$cache/wheel")"
    run_py test --version
    run_py models get "$model"
}

# zig is fetched and fails, since Wine can't lock a file in the way that it asks. The set-up must
# then take the maintainer's wheel, for which MinGW's stands in, from a server on the loopback.
engine() {
    local port wheel=("$cache"/wheel/*.whl) own=$drive/users/$USER/AppData/Local/willviz/Cache
    exec {served}< <(exec python3 -u -m http.server 0 --bind 127.0.0.1 --directory "$cache/wheel")
    trap "kill $!" EXIT
    read -r _ _ _ _ _ port _ <&"$served"
    rm -rf "$own/wheels"
    WILLVIZ_PORTABLE=0 WILLVIZ_WHEEL_URL=http://127.0.0.1:$port/${wheel[0]##*/} \
        run_py ask "My name is Priya." --model "$model" --max-tokens 8
    [[ ! -e $own/building ]]
    rm -rf "$own/wheels"
    set_up
}

tests() {
    if (($#)); then
        run_py test -q "$@"
        return
    fi
    # Side by side, on a thread each: the tests that start many processes, and the rest.
    local slow=(tests/{cli,docs,server,exports}) status=0
    export WILLVIZ_THREADS=1
    run_py test -q "${slow[@]}" >"$cache/tests.log" &
    local beside=$!
    run_py test -q --ignore=tests/{ui,bench} "${slow[@]/#/--ignore=}" || status=$?
    wait "$beside" || status=$?
    cat "$cache/tests.log"
    return "$status"
}

window() {
    tests tests/ui/test_engine_life.py -k 'killing or unloaded or cancelled or removes'
}

selftest() {
    run_py selftest --model "$model" --screenshot "$(winepath --windows "$cache/source.png")"
}

bundle() {
    run_py build --model "$model" --bundle-only
    # With no model in reach but its own, and none of conda's DLLs.
    WINEPATH='' WILLVIZ_MODELS='C:\no models' windows "$checkout/dist/willviz/willviz.exe" \
        selftest --screenshot "$(winepath --windows "$cache/bundle.png")"
}

python() { cd "$checkout" && windows .venv/Scripts/python.exe "$@"; }

set +a
declare -A minutes=([debian_packages]=20 [set_up]=90 [engine]=45 [tests]=150 [window]=20
    [selftest]=10 [bundle]=45 [python]=90)
failed=()

step() {
    local name=${1/_/-} began=$SECONDS status=0
    # In the background, so that Ctrl+C is heard at once. timeout ends all that the step started.
    timeout --kill-after=10 "${minutes[$1]}m" bash -euo pipefail -c '"$@"' "$name" "$@" &
    running=$!
    wait "$running" || status=$?
    running=
    case $status in
    0) echo "ok     $name, in $((SECONDS - began)) s" ;;
    124 | 137) echo "FAILED $name: it took more than ${minutes[$1]} minutes" ;;
    *) echo "FAILED $name, after $((SECONDS - began)) s" ;;
    esac
    ((status == 0)) || failed+=("$name")
    return "$status"
}

finish() {
    [[ -z ${running:-} ]] || kill "$running" || true
    wineserver --kill || true # only the programs of this prefix
    kill "$screen"
}

case ${1:-} in
'' | set-up | engine | tests | window | selftest | bundle | python) ;;
*) echo "There is no step called $1. The first lines of $0 list them." >&2 && exit 2 ;;
esac

mkdir -p "$WINEPREFIX"
exec {lock}>"$cache/lock"
flock --nonblock "$lock" || { echo "Another run is using $cache." >&2 && exit 1; }
step debian_packages

exec {numbers}< <(exec Xvfb -displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -noreset)
screen=$!
trap finish EXIT
read -r display <&"$numbers"
export DISPLAY=:$display
# Wine's services start here, because they would hold a step's pipe open for ever.
wineserver --persistent
timeout 10m wineboot </dev/null &>"$cache/wineboot.log"

step set_up
if (($# == 0)); then
    for name in engine tests window selftest bundle; do step "$name" || true; done
elif [[ $1 != set-up ]]; then
    step "$@"
fi
((${#failed[@]} == 0)) || { echo "Failed: ${failed[*]}." >&2 && exit 1; }
