#!/bin/sh
# usage: run.sh PTOCC MLIR-OPT FILE.pto...
#
# For each file that verifies: MLIR accepts the generic form of the result, and ptocc reads what
# MLIR prints of it, in each of its styles, as the same ops.
set -eu

ptocc=$1
mlir_opt=$2
shift 2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# MLIR renames values and sorts attributes, so only the ops and their order are compared.
ops_of() {
    "$ptocc" --emit=mlir --stop-after=verify "$1" >"$scratch/generic" &&
        sed -n 's/^[^"]*"\([a-z]*\.[a-z0-9_.]*\)"(.*/\1/p' "$scratch/generic"
}

survives() {
    ops_of "$scratch/ours.mlir" >"$scratch/ours" || return
    for style in '' --mlir-print-op-generic --mlir-print-debuginfo; do
        "$mlir_opt" --allow-unregistered-dialect $style "$scratch/ours.mlir" -o "$scratch/theirs.mlir" &&
            ops_of "$scratch/theirs.mlir" >"$scratch/theirs" &&
            diff "$scratch/ours" "$scratch/theirs" || return
    done
}

print_latest() {
    for pass in sync simplify verify; do
        ! "$ptocc" --emit=mlir --stop-after=$pass "$1" >"$scratch/ours.mlir" 2>/dev/null || return 0
    done
    return 1
}

passed=0
failed=0
for file; do
    print_latest "$file" || continue
    if survives 2>"$scratch/messages"; then
        passed=$((passed + 1))
    else
        cat "$scratch/messages"
        echo "FAIL $file"
        failed=$((failed + 1))
    fi
done
echo "mlir: $passed passed, $failed failed"
[ $failed = 0 ] && [ $passed != 0 ]
