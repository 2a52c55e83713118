#!/bin/sh
# usage: run.sh TARBALL
#
# Installs from the tarball, and from a clone if this is a git checkout. With the sources deleted,
# the installed files must run a kernel on both back ends, and serve a C and a C++ program, and one
# whose locale has a decimal comma.
set -eu

tarball=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp examples/embed.c tests/install/negate.pto tests/install/in_locale.c "$scratch"
cd "$scratch"
localedef -i de_DE -f UTF-8 ./comma
prefix="$scratch/the prefix"
installs=0

try_installed() {
    for back_end in c c310; do
        "$prefix/bin/ptocc" run --on=$back_end --check negate.pto 5 | grep -q 'min -5, max -5'
    done
    flags=$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs ptocc)
    eval "cc -std=c99 -pedantic -Wall -Werror embed.c $flags -o from_c"
    eval "c++ -pedantic -Wall -Werror -xc++ embed.c -xnone $flags -o from_cxx"
    eval "cc -shared -fPIC embed.c $flags -o plugin.so"
    ./from_c | grep -q 'y: f32\[512\], written'
    ./from_cxx | grep -q 'y: f32\[512\], written'
    eval "cc in_locale.c $flags -o in_locale"
    LOCPATH=. ./in_locale comma
    [ -z "$(nm -g --defined-only "$prefix/lib/libptocc.a" | awk 'NF == 3 && $3 !~ /^ptocc_/')" ]
    grep -q '^\.TH PTOCC 1' "$prefix/share/man/man1/ptocc.1"
}

install_from() {
    make -s -C "$1" demo CFLAGS=-O0 >demo.txt
    grep -q mean demo.txt
    make -s -C "$1" install CFLAGS=-O0 PREFIX="$prefix" DESTDIR="$scratch/stage"
    make -s -C "$1" install CFLAGS=-O0 PREFIX="$prefix"
    diff -r "$scratch/stage$prefix" "$prefix"
    make -s -C "$1" uninstall PREFIX="$prefix" DESTDIR="$scratch/stage"
    [ -z "$(find "$scratch/stage" -type f)" ]
    rm -rf "$1"
    try_installed
    rm -r "$prefix"
    installs=$((installs + 1))
}

tar -xzf "$tarball"
install_from "$(basename "$tarball" .tar.gz)"
if [ -e "$root/.git" ]; then
    git -c advice.detachedHead=false clone -q "file://$root" clone
    install_from clone
fi
echo "install: $installs passed, 0 failed"
