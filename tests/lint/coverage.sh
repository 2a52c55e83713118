#!/bin/sh
# usage: coverage.sh OBJECT...   Prints the least covered files, then the total.
set -eu
gcov -n "$@" 2>/dev/null | awk -F"[':% ]+" '
    /^File/ { file = $2 }
    /^Lines executed/ && file ~ /\.c$/ {
        run += $3 * $5 / 100
        lines += $5
        if ($3 < 80) printf "%5.1f%% of %4d  %s\n", $3, $5, file
        file = ""
    }
    END { printf "%5.1f%% of %d lines of the library\n", 100 * run / lines, lines }'
