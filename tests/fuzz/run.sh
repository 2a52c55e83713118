#!/bin/sh
# usage: run.sh FOLDER [LIBFUZZER-OPTION...]
#
# Runs the fuzzers in FOLDER, from the project's own inputs. What they learn stays in FOLDER for
# the next run, and so does an input that fails.
set -eu

folder=$1
shift
mkdir -p "$folder/compile" "$folder/npy"

for file in examples/*.pto examples/*/*.pto tests/golden/*/*.pto; do
    [ ! -f "$file" ] || cp "$file" "$folder/compile/$(echo "$file" | tr / -)"
done

# Every quoted name in the op and attribute tables.
cat src/ir/*.def src/ir/enums*.h | grep -o '"[A-Za-z0-9_.]\{2,\}"' | sort -u >"$folder/words"

# usage: array COLUMNS VERSION TYPE FORTRAN-ORDER; the header has 64 bytes.
array() {
    case $2 in
    1) printf '\223NUMPY\001\000\100\000' ;;
    *) printf '\223NUMPY\002\000\100\000\000\000' ;;
    esac
    printf "%-63s\n%024d" "{'descr': '$3', 'fortran_order': $4, 'shape': (2, $1), }" 0
}
array 3 1 '<f4' False >"$folder/npy/plain"
array 6 2 '>i2' True >"$folder/npy/reordered"

run() {
    name=$1
    shift
    if ! "$folder/fuzz_$name" -timeout=10 -artifact_prefix="$folder/" "$@" "$folder/$name" \
        2>"$folder/$name.log"; then
        grep -v '^#[0-9]*	' "$folder/$name.log" | tail -n 60
        return 1
    fi
    echo "fuzz_$name: $(tail -n 1 "$folder/$name.log")"
}
run npy -max_len=512 "$@"
# With this much code, libFuzzer's entropic schedule would take nine tenths of the time.
run compile -max_len=8192 -len_control=0 -entropic=0 -mutate_depth=2 -dict="$folder/words" "$@"
