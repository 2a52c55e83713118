#!/bin/sh
# usage: run.sh PTOCC SHARED
#
# Runs every corpus suite under SHARED. tcc builds the kernels of the full runs, as it is the
# quickest; samples go through cc as well.
set -eu
ptocc=$1 shared=$2

suite() {
    echo "conformance $*"
    "$shared/conformance" --ptocc="$ptocc" "$@"
}

# The groups of tile-ops that the C reference can run: those without machine-level ops.
portable=$(grep -LE 'pto\.(mte_|vecscope)' "$shared"/corpus/tile-ops/*/*.pto | sed 's|/[^/]*$||' | sort -u)

suite reprint models dialect
suite refuse invalid
suite compile --emit=c --every=3 models
suite compile --every=3 'models/*A5'

every_run() {
    suite run "$@" $portable
    suite run "$@" --on=c310 --flag=--check tile-ops
    # Some of these store twice to the same bytes without a barrier, which --check reports.
    suite run "$@" --on=c310 micro-ops
    suite run "$@" --flag=--check model-runs pitfalls ssa tile-scalar
    for sync in flags bufid; do
        suite run "$@" --on=c310 --flag=--check --flag=--sync=$sync \
            'model-runs/*A5--*' pitfalls ssa tile-scalar
    done
}

(export CC=tcc && every_run)
every_run --every=61
