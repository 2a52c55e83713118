#!/bin/sh
# usage: run.sh [--update] PTOCC [FILE.pto...]
#
# The first line of a test is `// ptocc ARGUMENTS`; the file's name is added last, or in the place
# of the word FILE. NAME.out and NAME.err hold what the command prints, and are absent where it
# prints nothing. A last line `exit N` in NAME.err gives a status other than 0.
#
# Input that is too large or too odd for a file comes from a second line `// input: COMMANDS`.
# After a second line `// from TEXT`, NAME.out starts at the first line that starts with TEXT.
set -eu

update=false
if [ "$1" = --update ]; then
    update=true
    shift
fi
ptocc=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
shift
[ $# -gt 0 ] || set -- "$(dirname "$0")"/*/*.pto

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

run() (
    cd "${1%/*}"
    name=${1##*/}
    { read -r line; read -r second || true; } <"$name"
    arguments=${line#// ptocc}
    input=true start=
    case $second in
    '// input: '*) input=${second#// input: } name=- ;;
    '// from '*) start=${second#// from } ;;
    esac
    case $arguments in
    *FILE*) arguments=${arguments%%FILE*}$name${arguments#*FILE} ;;
    *) arguments="$arguments $name" ;;
    esac
    set -f
    eval "$input" 2>/dev/null | "$ptocc" $arguments >"$scratch/out" 2>"$scratch/err" ||
        echo "exit $?" >>"$scratch/err"
    if [ -n "$start" ]; then
        awk -v start="$start" 'shown += index($0, start) == 1' "$scratch/out" >"$scratch/rest"
        mv "$scratch/rest" "$scratch/out"
    fi
)

# Compares one stream with its file, or rewrites the file.
settle() {
    if $update; then
        rm -f "$2"
        [ ! -s "$1" ] || cp "$1" "$2"
    elif [ -s "$1" ] || [ -e "$2" ]; then
        diff -uN "$2" "$1"
    fi
}

failed=0
for test; do
    run "$test"
    status=0
    for stream in out err; do
        settle "$scratch/$stream" "${test%.pto}.$stream" || status=1
    done
    [ $status = 0 ] || echo "FAIL $test"
    failed=$((failed + status))
done
echo "golden: $(($# - failed)) passed, $failed failed"
[ $failed = 0 ]
