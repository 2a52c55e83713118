#!/bin/sh
# usage: run.sh BUILD PAGE.md...
#
# Runs the commands of each page, in order, in a scratch folder that has ptocc on its PATH and looks
# like the checkout. What follows the opening of a code block says what is done with it:
#
#   sh             must succeed
#   console        `$ COMMAND` must print the lines below it, of which `...` stands for any number;
#                  it must fail if one of them is an error of ptocc's, and else succeed
#   ANY file=NAME  is saved under that name
#   ANY from=PATH  is a quotation: each line must stand in that file of the checkout
#   sh elsewhere   is left alone: it needs root, a network or the vendor's tools
#
# `make` only proves that it knows its targets, since CI and tests/install run those. The files that
# a page links to must exist.
set -eu

root=$PWD
build=$(cd "$1" && pwd)
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/bin"
ln -s "$build/ptocc" "$scratch/bin/ptocc"
printf '#!/bin/sh\nMAKEFLAGS= exec "%s" -n -C "%s" "$@" >/dev/null\n' "$(command -v make)" "$root" \
    >"$scratch/bin/make"
chmod +x "$scratch/bin/make"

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

failed=0
for page; do
    rm -rf "$scratch/page"
    mkdir -p "$scratch/page/build"
    cp -R "$root/examples" "$root/include" "$scratch/page"
    ln -s "$build/ptocc" "$build/libptocc.a" "$scratch/page/build"
    translate "$page" | cat "$scratch/prelude" - >"$scratch/script"
    if broken_links "$page" >"$scratch/log" ||
        ! (cd "$scratch/page" && root=$root PATH=$scratch/bin:$PATH sh -e ../script) 2>"$scratch/log" >/dev/null </dev/null; then
        tail -n 40 "$scratch/log"
        echo "FAIL $page"
        failed=$((failed + 1))
    fi
done
echo "docs: $(($# - failed)) passed, $failed failed"
[ $failed = 0 ]
