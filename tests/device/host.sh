#!/bin/sh
# host.sh PTOCC: the host side of C310 text builds by hand and without a warning, under each of gcc,
# clang and tcc that is installed, and a mixed kernel so built gives its numbers.
set -eu
ptocc=$1 here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$ptocc" --emit=model -o "$scratch/c310_model.h"
for file in examples/mixed.pto examples/softmax.pto "$here/scalar.pto"; do
    "$ptocc" "$file" -o "$scratch/$(basename "$file" .pto).c"
done

for compiler in gcc clang tcc; do
    if ! command -v $compiler >/dev/null; then
        echo "host model: there is no $compiler"
        continue
    fi
    build="$compiler -std=c11 -pedantic -Wall -Wextra -Werror"
    for file in "$scratch"/*.c; do
        $build -DPTOCC_HOST_MODEL -D__DAV_VEC__ -c "$file" -o "${file%.c}-vector.o"
        $build -DPTOCC_HOST_MODEL -D__DAV_CUBE__ -c "$file" -o "${file%.c}-cube.o"
    done
    $build -Isrc "$here/call_mixed.c" "$scratch"/mixed-*.o -pthread -lm -o "$scratch/mixed"
    "$scratch/mixed"
    echo "host model: no warning under $compiler"
done
