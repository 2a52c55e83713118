#include "base/suggest.h"

#include <stdbool.h>
#include <string.h>

enum { LONGEST_WORD = 63, MOST_EDITS = 3 };

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_WORD + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = above[j - 1] + (a[i - 1] != b[j - 1]);
            row[j] = smaller(replaced, smaller(above[j], row[j - 1]) + 1);
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (swapped)
                row[j] = smaller(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

Suggestion suggestion_for(const char *word, size_t length)
{
    size_t allowed = smaller((length + 2) / 3, MOST_EDITS);
    return (Suggestion){word, length, NULL, length > LONGEST_WORD ? 0 : allowed + 1};
}

void suggestion_consider(Suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(candidate);
    size_t gap = length + suggestion->length - 2 * smaller(length, suggestion->length);
    if (gap >= suggestion->distance)
        return;
    size_t distance = edit_distance(candidate, length, suggestion->word, suggestion->length);
    if (distance < suggestion->distance) {
        suggestion->distance = distance;
        suggestion->nearest = candidate;
    }
}
