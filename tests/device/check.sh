#!/bin/sh
# check.sh PTOCC FILE.pto...: the device side of each file's C310 text is C++17, for both kinds of
# core. Files that ptocc refuses are skipped. CLANG names the compiler, which needs address spaces.
set -u
ptocc=$1 here=$(dirname "$0") checked=0 failed=0
shift
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT

for file; do
    "$ptocc" --emit=c310 "$file" >"$scratch/emitted" 2>/dev/null || continue
    # [aicore] is the one piece of CCE syntax that no macro can take away.
    sed 's/\[aicore\]//' "$scratch/emitted" >"$scratch/kernel.cpp"
    checked=$((checked + 1))
    for core in __DAV_VEC__ __DAV_CUBE__; do
        if ! "${CLANG:-clang}" -x c++ -std=c++17 -pedantic-errors -fsyntax-only -ferror-limit=3 \
            -Xclang -fallow-half-arguments-and-returns -Werror=constant-conversion -D$core \
            -include "$here/intrinsics.hpp" "$scratch/kernel.cpp"; then
            echo "FAILED: $file, with $core"
            failed=$((failed + 1))
        fi
    done
done
echo "device syntax: $checked files checked, $failed failures"
[ $checked -gt 0 ] && [ $failed -eq 0 ]
