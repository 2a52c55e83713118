#!/bin/sh
# usage: run.sh PTOCC
#
# Input far past every limit gets its error and status 1, within 1 GB and 10 seconds of CPU time.
set -eu

ptocc=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
input=$scratch/input.pto

repeat() {
    yes "$1" | head -n 100000
}

nested_regions() {
    echo 'func.func @f(%c: i1) {'
    repeat 'scf.if %c {'
    repeat '}'
    echo 'return }'
}

nested_types() {
    echo 'func.func private @f('
    repeat '!pto.struct<'
    echo f32
    repeat '>'
    echo ')'
}

# A file with a hole takes no room on the disk.
one_gibibyte() {
    dd if=/dev/null of="$input" bs=1048576 seek=1024 2>/dev/null
}

cut_off_file() {
    sed '/pto.tstore/,$d' examples/softmax.pto
}

random_bytes() {
    LC_ALL=C awk 'BEGIN { srand(1); while (n++ < 1000000) printf "%c", 1 + int(rand() * 255) }'
}

overflowing_tile() {
    echo 'func.func @f() {'
    echo '  %t = pto.alloc_tile : !pto.tile_buf<vec, 4294967296x4294967296xf32>'
    echo '  return }'
}

# usage: refused MAKER MESSAGE
refused() {
    "$1" >"$input"
    status=0
    (ulimit -v 1000000 && ulimit -t 10 && exec "$ptocc" "$input") >/dev/null 2>"$scratch/err" ||
        status=$?
    if [ $status != 1 ] || ! grep -q "error: .*$2" "$scratch/err"; then
        head -n 5 "$scratch/err"
        echo "FAIL $1: exit $status"
        exit 1
    fi
}

refused nested_regions 'regions nest more than'
refused nested_types 'types nest more than'
refused one_gibibyte 'is too large'
refused cut_off_file 'but the file ends'
refused random_bytes ''
refused overflowing_tile 'a tile has at most'
echo 'limits: 6 passed'
