#!/bin/sh
# check.sh PTOCC FILE.pto...: the device side of each file's C310 text is C++17, for both kinds of
# core. Files that ptocc refuses are skipped, except those of this folder. CLANG names the compiler,
# which needs address spaces.
set -u
ptocc=$1 here=$(dirname "$0") passed=0 failed=0
shift
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT

# The target is one with 16-bit floats. The vendor's compiler has no doubles, and no conversion
# between floats and unsigned integers.
check_core() {
    grep -q "^#if defined($1)" "$scratch/kernel.cpp" || return 0
    "${CLANG:-clang}" --target=aarch64-none-elf -ffreestanding -std=c++17 -pedantic-errors -D"$1" \
        -ferror-limit=3 -Werror=constant-conversion -include "$here/intrinsics.hpp" \
        -S -emit-llvm "$scratch/kernel.cpp" -o "$scratch/kernel.ll" &&
        ! grep -E -m3 ' = (uitofp|fptoui) | double([ ,]|$)' "$scratch/kernel.ll"
}

check_file() {
    # [aicore] is the one piece of CCE syntax that no macro can take away.
    sed 's/\[aicore\]//' "$scratch/emitted" >"$scratch/kernel.cpp"
    check_core __DAV_VEC__ && check_core __DAV_CUBE__
}

for file; do
    if "$ptocc" --emit=c310 "$file" >"$scratch/emitted" 2>"$scratch/errors"; then
        check_file && passed=$((passed + 1)) && continue
    else
        case $file in */device/*) cat "$scratch/errors" ;; *) continue ;; esac
    fi
    echo "FAIL $file"
    failed=$((failed + 1))
done
echo "device: $passed passed, $failed failed"
[ $passed -gt 0 ] && [ $failed -eq 0 ]
