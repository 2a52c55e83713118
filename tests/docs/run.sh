#!/bin/sh
# usage: run.sh BUILD PAGE...
#
# Runs the commands of each page, in order, in a copy of the checkout and its build, which is also
# their HOME. What follows the opening of a code block says what is done with it:
#
#   sh             must succeed
#   console        `$ COMMAND` must print the lines below it, of which `...` stands for any number;
#                  it must fail if one of them is an error of ptocc's, and else succeed
#   ANY file=NAME  is saved under that name
#   ANY from=PATH  is a quotation: each line must stand in that file of the checkout
#   sh vendor      is left alone: it needs the vendor's compiler, and the page says so
#
# bin/ has what the commands find as `make` and `sudo`. The files that a page links to must exist.
# Of the man page, the examples are run, with those of `ptocc --help`.
set -eu

root=$PWD
build=$(cd "$1" && pwd)
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Prints a script for the page.
translate() {
    awk '
    function finish() {
        if (command == "")
            return
        printf "status=0\n{ %s\n} >.printed 2>&1 || status=$?\n", command
        printf "expect %d $status <<\\END_OF_BLOCK\n%sEND_OF_BLOCK\n", line, expected
        command = expected = ""
    }
    /^ *```/ && !inside {
        inside = 1
        kind = substr($0, index($0, "`") + 3)
        if ($2 ~ /^file=/) {
            print "cat >" substr($2, 6) " <<\\END_OF_BLOCK"
            kind = "file"
        } else if ($2 ~ /^from=/) {
            print "quotes " substr($2, 6) " <<\\END_OF_BLOCK"
            kind = "file"
        }
        next
    }
    /^ *```/ { finish(); if (kind == "file") print "END_OF_BLOCK"; inside = 0; next }
    !inside { next }
    kind == "sh" || kind == "file" { print }
    kind != "console" { next }
    /^\$ / { finish(); command = substr($0, 3); line = NR; next }
    command ~ /\\$/ { command = command "\n" $0; next }
    { expected = expected $0 "\n" }' "$1"
}

translate_examples() {
    echo 'cp examples/softmax.pto . && ptocc run softmax.pto --save=x=x.npy'
    sed -n '/^\.nf/,/^\.fi/ { s/\\-/-/g; /^ptocc /p; }' "$1"
    "$build/ptocc" --help | sed -n 's/^  ptocc /ptocc /p'
}

cat >"$scratch/prelude" <<'END'
matches() {
    awk 'function from(e, p) {
             if (e == wanted)
                 return p == got
             if (expected[e] ~ /^ *\.\.\.$/)
                 return from(e + 1, p) || (p < got && from(e, p + 1))
             return p < got && expected[e] == printed[p] && from(e + 1, p + 1)
         }
         BEGIN { wanted = got = 0 }
         FILENAME == ".expected" { expected[wanted++] = $0 ""; next }
         { printed[got++] = $0 "" }
         END { exit !from(0, 0) }' .expected .printed
}

quotes() {
    while read -r line; do
        grep -qF -e "$line" "$root/$1" || { echo "$1 does not have: $line" >&2; exit 1; }
    done
}

expect() {
    cat >.expected
    if grep -qE '(^ptocc|:[0-9]+): error:|"severity":"error"' .expected; then
        [ "$2" != 0 ] && matches && return
    else
        [ "$2" = 0 ] && matches && return
    fi
    echo "the command at line $1 gives status $2, and prints:" >&2
    diff -u .expected .printed >&2
    exit 1
}
END

broken_links() {
    grep -o ']([^)#:]*[)#]' "$1" | sed 's/^](//; s/.$//' | while read -r link; do
        [ -e "$(dirname "$1")/$link" ] || echo "$1 links to $link, which is not there"
    done | grep .
}

# Files keep their times, so that `make` finds the build up to date.
copy_checkout() {
    rm -rf "$scratch/page"
    mkdir -p "$scratch/page/build"
    cp -Rp examples include "$scratch/page"
    ln -s "$build/ptocc" "$build/libptocc.a" "$scratch/page/build"
    if grep -q '^make ' "$scratch/script"; then
        cp -Rp Makefile README.md docs src tests "$scratch/page"
        (cd "$build" && cp -Rp embed generated src libptocc.o "$scratch/page/build")
    fi
}

run_page() (
    case $1 in
    *.1) translate_examples "$1" ;;
    *) translate "$1" ;;
    esac | cat "$scratch/prelude" - >"$scratch/script"
    copy_checkout
    cd "$scratch/page"
    real_make=$(command -v make) root=$root HOME=$PWD PATH=$root/tests/docs/bin:$PWD/build:$PATH \
        sh -e ../script >/dev/null </dev/null
)

failed=0
for page; do
    if broken_links "$page" >"$scratch/log" || ! run_page "$page" 2>"$scratch/log"; then
        tail -n 40 "$scratch/log"
        echo "FAIL $page"
        failed=$((failed + 1))
    fi
done
echo "docs: $(($# - failed)) passed, $failed failed"
[ $failed = 0 ]
