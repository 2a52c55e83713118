#!/bin/sh
# usage: run.sh PTOCC MLIR-OPT FILE.pto...
#
# MLIR accepts the generic form of each file, and ptocc reads what MLIR prints of it as the same ops.
# A file is tried once it is verified, after the later passes, and lowered, as far as it gets. One
# that only shows syntax is tried as it is written.
set -eu

ptocc=$1
mlir_opt=$2
shift 2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# MLIR renames values and sorts attributes, so only the ops and their order are compared.
ops_of() {
    "$ptocc" --emit=mlir --stop-after="$reader" "$1" >"$scratch/generic" &&
        sed -n 's/^[^"]*"\([a-z]*\.[a-z0-9_.]*\)"(.*/\1/p' "$scratch/generic"
}

survives() {
    ops_of "$scratch/ours.mlir" >"$scratch/ours" || return
    for style in '' "$@"; do
        "$mlir_opt" --allow-unregistered-dialect $style "$scratch/ours.mlir" -o "$scratch/theirs.mlir" &&
            ops_of "$scratch/theirs.mlir" >"$scratch/theirs" &&
            diff "$scratch/ours" "$scratch/theirs" || return
    done
}

passed=0
failed=0

# usage: try FILE PASS [STYLE...]; fails only if the file does not get that far.
try() {
    "$ptocc" --emit=mlir --stop-after="$2" "$1" >"$scratch/ours.mlir" 2>/dev/null || return
    # MLIR has no open types, and no constants of another dialect's types.
    ! grep -q '!pto\.dtype\|<\.\.\.>\|"arith.constant".*-> !pto' "$scratch/ours.mlir" || return 0
    pass=$2
    shift 2
    if survives "$@" 2>"$scratch/messages"; then
        passed=$((passed + 1))
    else
        cat "$scratch/messages"
        echo "FAIL $file after $pass"
        failed=$((failed + 1))
    fi
}

styles='--mlir-print-op-generic --mlir-print-debuginfo'
for file; do
    reader=verify
    if try "$file" verify; then
        try "$file" sync $styles || try "$file" simplify $styles || true
        ! "$ptocc" --emit=machine "$file" >"$scratch/lowered" 2>/dev/null || try "$scratch/lowered" verify
    elif ! grep -qs '^exit 1' "${file%.pto}.err"; then
        reader=parse
        try "$file" parse $styles || true
    fi
done
echo "mlir: $passed passed, $failed failed"
[ $failed = 0 ] && [ $passed != 0 ]
