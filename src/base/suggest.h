/* Finds the name that a mistyped word most likely meant. */
#ifndef PTOCC_BASE_SUGGEST_H
#define PTOCC_BASE_SUGGEST_H

#include <stddef.h>

typedef struct {
    const char *word;
    size_t length;
    const char *nearest; /* NULL while no candidate is near enough */
    size_t distance;     /* what a candidate must stay below */
} Suggestion;

Suggestion suggestion_for(const char *word, size_t length);

/* Of equally near candidates the first stays. */
void suggestion_consider(Suggestion *suggestion, const char *candidate);

#endif
