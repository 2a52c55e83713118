#!/bin/sh
# Stands in for ptocc under the corpus runner. For each `run`, appends to $RECORD one line with the
# kernel's group and all that a trace estimates. With $PEERS, runs that folder's version instead.
set -eu
file=$2
group=$(basename "$(dirname "$file")")
[ -z "${PEERS-}" ] || file=$PEERS/$group.pto
[ -e "$file" ] || file=$2 group=-
shift 2
figures=$("$PTOCC" run --trace=/dev/null "$file" "$@")
echo "$group" $(echo "$figures" | sed -n 's/^estimate://p; /^vector:/s/ / vector_/gp') >>"$RECORD"
