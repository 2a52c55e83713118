#!/bin/sh
# usage: run.sh PTOCC MEASURE SHARED [PART...]
#
# Times are CPU times of whole processes, each beside its yardstick in the same run.
set -eu
export PTOCC="$1"
measure=$2 shared=$3 corpus=$3/corpus
shift 3
here=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# For each file: ptocc's time and memory, then those of cat and of gzip, then the file's name.
compile_times() {
    rounds=$1
    shift
    for file; do
        figures=$("$measure" "$rounds" "$PTOCC" "$file" -- cat "$file" -- gzip -c "$file")
        echo "$figures ${file##*/}"
    done >"$scratch/times"
}

summarise_compiles() {
    awk '{ print $1 / $3, $0 }' "$scratch/times" | sort -n | awk -v what="$1" '
        { ratio[NR] = $1; time[NR] = $2; small += $3 < 4096 }
        $3 > memory { memory = $3 }
        $2 > slowest { slowest = $2; gzip = $6; name = $8 }
        END {
            low = int((NR + 1) / 2); high = int(NR / 2) + 1
            printf "%s, %d files: median %.2f times cat (%.2f ms), %d under 4 MiB, at most %.1f MiB\n",
                what, NR, (ratio[low] + ratio[high]) / 2, (time[low] + time[high]) / 2000, small, memory / 1024
            printf "  slowest, %s: %.2f ms, %.1f times gzip\n", name, slowest / 1000, slowest / gzip
        }'
}

part_compile() {
    compile_times 101 $(ls "$corpus"/model-runs/Qwen3DecodeA5--*/*.pto | grep -E 'norm|silu|softmax|rope')
    summarise_compiles "Qwen3 vector kernels to C310"
    compile_times 11 "$corpus"/models/*A5/*.pto
    summarise_compiles "A5 models to C310"
}

# On a virtual machine, fresh pages make one large run in four much slower, so this takes many rounds.
part_scale() {
    for shape in chain loops nested; do
        "$shared/make-large-kernel" $shape 10000 >"$scratch/small.pto"
        "$shared/make-large-kernel" $shape 100000 >"$scratch/large.pto"
        "$measure" 41 "$PTOCC" "$scratch/large.pto" -- "$PTOCC" "$scratch/small.pto" -- gzip -c "$scratch/large.pto" |
            awk -v shape=$shape '{
                printf "%s, 100,000 ops: %d ms, %.1f times 10,000, %.1f times gzip, %d MiB\n",
                    shape, $1 / 1000, $1 / $3, $1 / $5, $2 / 1024 }'
    done
}

part_run() {
    qwen=$corpus/model-runs/Qwen3DecodeA5
    echo 'int main(void) { return 0; }' >"$scratch/empty.c"
    "$measure" 11 "$PTOCC" run "$qwen--rmsnorm/rmsnorm.pto" -- cc -O2 "$scratch/empty.c" -o "$scratch/empty" |
        awk '{ printf "rmsnorm, from text to numbers: %d ms, %.1f times an empty cc -O2\n", $1 / 1000, $1 / $3 }'
    "$PTOCC" --emit=c "$qwen--q_proj/q_proj.pto" -o "$scratch/q_proj.c"
    cc -O2 -I"$here/../../src" "$here/matmul.c" "$scratch/q_proj.c" -lm -o "$scratch/matmul"
    "$scratch/matmul" >"$scratch/times"
    awk '{ printf "q_proj kernel: %.1f ms, %.2f times a plain f32 loop\n", $1 / 1000, $1 / $2 }' "$scratch/times"
}

part_memory() {
    for file in "$corpus"/ssa/*/*.pto "$corpus"/pitfalls/*/*.pto; do
        # Only tiles that the compiler places are its to answer for.
        grep -q 'addr *=' "$file" ||
            "$PTOCC" --report "$file" 2>&1 >/dev/null | sed -n "s|.*memory: \([0-9]*\) .*peak at \([0-9]*\)|\1 \2 ${file##*/}|p"
    done | awk '
        $1 / $2 > worst { worst = $1 / $2; name = $3 }
        END { printf "planned memory, %d plans: at most %.1f%% over the live peak (%s)\n", NR, 100 * worst - 100, name }'
}

# record NAME ARGUMENTS...: runs corpus cases, and keeps their estimates in $scratch/NAME.
record() {
    export RECORD="$scratch/$1"
    shift
    "$shared/conformance" run --ptocc="$here/record.sh" "$@" >"$scratch/log" || cat "$scratch/log"
}

# Runs an awk program over records, with the fields of each in `at`.
over_records() {
    program=$1
    shift
    (cd "$scratch" && awk '{ for (i = 2; i <= NF; i++) { split($i, pair, "="); at[pair[1]] = pair[2] } }'"$program" "$@")
}

part_sync() {
    record ours model-runs
    over_records '
        { over = at["cycles"] / at["bound"]; logs += log(over) }
        over > worst { worst = over; name = $1 }
        END {
            printf "estimated cycles, %d runs: %.2f%% over the bound, at most %.2f%% (%s)\n",
                NR, 100 * exp(logs / NR) - 100, 100 * worst - 100, name
        }' ours
    PEERS=$corpus/peer-synced record theirs --flag=--sync=none model-runs
    over_records '
        FILENAME == "theirs" && $1 != "-" { runs++; shared[$1]; theirs += at["sync_ops"] }
        FILENAME == "ours" && $1 in shared { ours += at["sync_ops"] }
        END { printf "sync ops executed, %d runs: %d, against %d as ptoas writes them\n", runs, ours, theirs }' theirs ours
}

part_overlap() {
    for flag in --sync=flags --no-double-buffer; do
        "$PTOCC" run --on=c310 --trace=/dev/null $flag "$here/../../examples/level1/softmax.pto" | awk -F'[ =]' -v flag=$flag '
            /^estimate:/ { cycles = $3 }
            /^load:/ && $7 > busiest { busiest = $7 }
            END { printf "softmax over 16 row blocks, %s: %d cycles, %.1f%% over its busiest pipe\n", flag, cycles, 100 * cycles / busiest - 100 }'
    done
}

part_fusion() {
    record fused --on=c310 'model-runs/*A5--*'
    record plain --on=c310 --flag=--no-fuse 'model-runs/*A5--*'
    over_records '
        {
            sum[FILENAME, $1, "scopes"] += at["vector_scopes"]
            sum[FILENAME, $1, "moves"] += at["vector_loads"] + at["vector_stores"]
            sum[FILENAME, $1, "vector"] += at["vector_cycles"]
            sum[FILENAME, $1, "total"] += at["cycles"]
            kernels[$1]
            split("", at)
        }
        function ratio(kernel, what) { return sum["fused", kernel, what] / sum["plain", kernel, what] }
        END {
            for (kernel in kernels) {
                if (sum["plain", kernel, "scopes"] < 2) continue
                count++
                scopes += log(ratio(kernel, "scopes"))
                moves += log(ratio(kernel, "moves"))
                vector += log(ratio(kernel, "vector"))
                if (ratio(kernel, "total") > worst) { worst = ratio(kernel, "total"); name = kernel }
            }
            printf "fusion, %d kernels: %.2f of the scopes, %.2f of the loads and stores, vector cycles %.2f times better\n",
                count, exp(scopes / count), exp(moves / count), exp(-vector / count)
            printf "  worst total: %+.2f%% (%s)\n", 100 * worst - 100, name
        }' fused plain
}

[ $# -gt 0 ] || set -- compile scale run memory sync overlap fusion
for part; do
    "part_$part"
done
