#!/bin/sh
# Stands in for ptocc under the corpus runner. For each `run`, appends to $RECORD one line with the
# kernel's group and all that a trace estimates. With $PEERS, runs that folder's version instead.
set -eu
file=$2
group=$(basename "$(dirname "$file")")

# ptoas prints parameters as %argN, and a launch fills some of them in by their names.
with_filled_names() {
    awk '
        /func\.func/ { match($0, /@[^(]*/); name = substr($0, RSTART, RLENGTH) }
        NR == FNR { if (/func\.func/) signatures[name] = $0; next }
        {
            count = split(signatures[name], parameters, "%")
            for (i = 2; i <= count; i++) {
                sub(/:.*/, "", parameters[i])
                while (parameters[i] ~ /^__pypto_spmd_/ && match($0 " ", "%arg" (i - 2) "[^0-9]"))
                    $0 = substr($0, 1, RSTART) parameters[i] substr($0, RSTART + RLENGTH - 1)
            }
            print
        }' "$1" "$2"
}

if [ -e "${PEERS-/dev/null}/$group.pto" ]; then
    file=$RECORD.$$.pto
    with_filled_names "$2" "$PEERS/$group.pto" >"$file"
elif [ -n "${PEERS-}" ]; then
    group=-
fi
shift 2
figures=$("$PTOCC" run --trace=/dev/null "$file" "$@")
echo "$group" $(echo "$figures" | sed -n 's/^estimate://p; /^vector:/s/ / vector_/gp') >>"$RECORD"
