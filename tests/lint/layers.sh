#!/bin/sh
# A folder of src includes only itself and the folders before it in this list.
set -eu
allowed=
status=0
for folder in runtime base ir syntax analysis passes lower emit driver run cli; do
    allowed=${allowed:+$allowed|}$folder
    if grep -rnE '^#include "[a-z_]+/' "src/$folder" | grep -vE "#include \"($allowed)/"; then
        echo "src/$folder includes a folder that stands above it"
        status=1
    fi
done
exit $status
