#!/bin/sh
# usage: read_back.sh PTOCC FILE.pto...
#
# If a file compiles to an output, so does the IR that is printed of it after any pass.
set -eu

ptocc=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

passed=0
failed=0

# usage: read_back FILE OUTPUT OPTION...
read_back() {
    source=$1 output=$2
    shift 2
    if "$ptocc" "$@" "$source" >"$scratch/printed" 2>"$scratch/messages" &&
        "$ptocc" --emit="$output" "$scratch/printed" >/dev/null 2>"$scratch/messages"; then
        passed=$((passed + 1))
    else
        grep -A2 error: "$scratch/messages" || true
        echo "FAIL $source $*"
        failed=$((failed + 1))
    fi
}

for file; do
    if "$ptocc" --emit=c310 "$file" >/dev/null 2>&1; then
        wanted=c310
        read_back "$file" c310 --emit=machine
    elif "$ptocc" --emit=pto "$file" >/dev/null 2>&1; then
        wanted=pto
    else
        continue
    fi
    for pass in parse inline infer verify bufferize handles simplify legalize fuse double-buffer plan sync; do
        read_back "$file" $wanted --emit=pto --stop-after=$pass
    done
done
echo "read back: $passed passed, $failed failed"
[ $failed = 0 ] && [ $passed != 0 ]
