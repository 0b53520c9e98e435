#!/usr/bin/env bash
# Runs a Linux bundle, and every process that it starts, on an emulated processor from 2008.
#
#   bash packaging/checks/old-cpu.sh dist/willviz/willviz ask "Hello" --max-tokens 4
#
# It needs qemu-user and a C compiler. QEMU_CPU picks another processor.
set -euo pipefail
export QEMU_CPU=${QEMU_CPU:-Nehalem}
qemu=$(command -v qemu-x86_64)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# Left alone, qemu hands a new program to the real processor, and the engine is a new program.
cc -shared -fPIC -DQEMU="\"$qemu\"" -o "$scratch/stay.so" -x c - <<'C'
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
extern char **environ;

int execve(const char *path, char *const words[], char *const variables[]) {
    int count = 0;
    while (words[count]) count++;
    const char *emulated[count + 2];
    emulated[0] = QEMU;
    emulated[1] = path;
    memcpy(emulated + 2, words + 1, count * sizeof *words);
    return strstr(path, "willviz") ? syscall(SYS_execve, QEMU, emulated, variables)
                                   : syscall(SYS_execve, path, words, variables);
}
int execv(const char *path, char *const words[]) { return execve(path, words, environ); }
int execvp(const char *path, char *const words[]) { return execve(path, words, environ); }
C

LD_PRELOAD="$scratch/stay.so" "$qemu" -cpu "$QEMU_CPU" "$@"
