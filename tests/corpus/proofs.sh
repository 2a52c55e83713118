#!/bin/sh
# usage: proofs.sh PTOCC SHARED
#
# Turns the two judges of synchronisation on the corpus under SHARED. Fails unless `check` proves
# ptocc's own output, and a run without sync shows a race in every kernel that has a flag.
set -eu
ptocc=$1 shared=$2 corpus=$2/corpus
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0 failed=0

# judge NAME COMMAND...
judge() {
    name=${1#"$corpus"/}
    shift
    if "$@"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAIL $name"
    fi
}

own_output_is_proved() {
    "$ptocc" --emit=pto "$1" -o "$scratch/own.pto" 2>/dev/null && "$ptocc" check "$scratch/own.pto"
}

for file in "$corpus"/models/*/*.pto; do
    judge "$file" own_output_is_proved "$file"
done
echo "own output: $passed of $((passed + failed)) models proved"

# What the peer leaves open is no fault of ptocc's, so it is only listed.
proved=0 count=0
for file in "$corpus"/peer-synced/*.pto; do
    count=$((count + 1))
    if "$ptocc" check "$file" 2>"$scratch/log"; then
        proved=$((proved + 1))
    else
        echo "  ${file##*/}: $(grep -c 'error: ' "$scratch/log") errors, first: $(sed -n 's/.*error: //p' "$scratch/log" | head -n 1)"
    fi
done
echo "peer-synced: $proved of $count proved"

# The runner starts each failure with FAIL, and ends with its counts.
races_unless_scalar() {
    CC=${CC:-tcc} "$shared/conformance" run --ptocc="$ptocc" --flag=--check --flag=--sync=none "$1" >"$scratch/log" || true
    cases=$(awk 'END { print $1 + $3 }' "$scratch/log")
    races=$(awk '/^FAIL/ { seen = 0 } /error: race:/ && !seen++ { races++ } END { print races + 0 }' "$scratch/log")
    all_cases=$((all_cases + cases)) all_races=$((all_races + races))
    [ "$races" = "$cases" ] && return
    echo "  ${1##*/}: $((cases - races)) of $cases cases without a race"
    ! "$ptocc" --emit=pto "$1"/*.pto 2>/dev/null | grep -q set_flag && ! grep -q ^FAIL "$scratch/log"
}

all_cases=0 all_races=0
for group in "$corpus"/model-runs/*; do
    judge "$group" races_unless_scalar "$group"
done
echo "without sync: a race in $all_races of $all_cases cases"

echo "$passed passed, $failed failed"
[ $failed = 0 ]
