# usage: awk -f diagnostics.awk GOLDEN.err... SOURCE.c...
#
# Lists each error and warning of the sources whose format matches no message of the golden tests.

BEGIN {
    # The functions that report. The format is the third argument of each.
    # The verifier makes warnings of some errors.
    lead["error_at"] = lead["refuse"] = "(error|warning): "
    lead["unsupported_at"] = "error: "
    lead["warning_at"] = "warning: "
    tail["unsupported_at"] = " is not supported yet"
}

function pattern_of(format) {
    gsub(/\\"/, "\"", format)
    gsub(/%%/, "\001", format)
    gsub(/%[-#0-9.*]*[hlzj]*[a-zA-Z]/, "\002", format)
    gsub(/[][(){}.*+?|^$]/, "\\\\&", format)
    gsub(/\001/, "%", format)
    gsub(/\002/, ".*", format)
    return format
}

function check(format,    pattern, message) {
    formats++
    pattern = "^" lead[callee] pattern_of(format tail[callee]) "$"
    for (message in messages)
        if (message ~ pattern)
            return
    printf "%s:%d: no golden test has \"%s\"\n", FILENAME, call_line, format
    missing++
}

# Adjacent strings make one format; each arm of a conditional makes its own.
function take(token) {
    if (token in lead) {
        callee = token
        call_line = FNR
        depth = commas = 0
    } else if (callee && depth == 1 && commas == 2 && token ~ /^("|PRI)/) {
        format = format (token ~ /^PRI/ ? "d" : substr(token, 2, length(token) - 2))
    } else if (callee) {
        if (format != "")
            check(format)
        format = ""
        depth += (token == "(") - (token == ")")
        commas += token == "," && depth == 1
        if (!depth)
            callee = ""
    }
}

FILENAME ~ /\.err$/ {
    if (match($0, /(error|warning): /))
        messages[substr($0, RSTART)]
    next
}

{
    rest = $0
    while (match(rest, /"([^"\\]|\\.)*"|'([^'\\]|\\.)'|[A-Za-z0-9_]+|[(),:]/)) {
        token = substr(rest, RSTART, RLENGTH)
        rest = substr(rest, RSTART + RLENGTH)
        take(token)
    }
}

END {
    printf "diagnostics: %d with a golden test, %d without\n", formats - missing, missing
    exit missing > 0
}
