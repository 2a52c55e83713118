#!/bin/sh
# usage: run.sh PTOCC PROGRAM...
#
# Emitted C must build without a warning under each of gcc, clang and tcc that is installed. The
# test programs, whose kernels use the helpers on their edge cases, must pass with those built under UBSan.
set -eu
export PTOCC="$1"
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for file in examples/*.pto examples/level1/*.pto tests/golden/emit-c/*.pto; do
    [ -e "${file%.pto}.err" ] || "$PTOCC" --emit=c "$file" -o "$scratch/$(echo "$file" | tr / -).c"
done
echo '#include "runtime/tile.h"' >"$scratch/runtime.c"

for compiler in gcc clang tcc; do
    if ! command -v $compiler >/dev/null; then
        echo "emitted C: there is no $compiler"
        continue
    fi
    for file in "$scratch"/*.c; do
        $compiler -std=c11 -pedantic -Wall -Wextra -Werror -Isrc -c "$file" -o "$scratch/object"
    done
    echo "emitted C: no warning under $compiler"
done

export CC="cc -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
echo 'int main(void) { return 0; }' >"$scratch/empty.c"
if ! $CC "$scratch/empty.c" -o "$scratch/empty" 2>/dev/null; then
    echo "emitted C: cc has no UBSan"
    exit
fi
for program; do
    "$program" >"$scratch/log" 2>&1 || { cat "$scratch/log"; exit 1; }
done
echo "emitted C: clean under UBSan"
