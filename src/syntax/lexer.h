/* Splits the source into MLIR's tokens. A lexer is a small value: copy it to look ahead. */
#ifndef PTOCC_SYNTAX_LEXER_H
#define PTOCC_SYNTAX_LEXER_H

#include <stdbool.h>

#include "base/source.h"

/* The kind of a one-character token is that character. */
enum {
    TOKEN_END = 256,
    TOKEN_INVALID,     /* a byte that starts no token */
    TOKEN_OPEN_STRING, /* one that its line does not close */
    TOKEN_WORD,
    TOKEN_VALUE,  /* %name or %name#1 */
    TOKEN_SYMBOL, /* @name or @"name" */
    TOKEN_LABEL,  /* ^name */
    TOKEN_HASH,   /* #name */
    TOKEN_BANG,   /* !name */
    TOKEN_STRING,
    TOKEN_INTEGER, /* with its sign; decimal or hexadecimal */
    TOKEN_FLOAT,
    TOKEN_ARROW,
    TOKEN_ELLIPSIS,
};

typedef struct {
    int kind;
    Location start;
    uint32_t length;
} Token;

typedef struct {
    const char *text;
    uint32_t length;
    Location last_word;    /* where the word starts that ends the text; before it, words end by
                              themselves */
    Location previous_end; /* of the token before the current one */
    Token token;
} Lexer;

Lexer lexer_for(const Source *source);

/* Goes on from any byte, such as the one after the `x` of a shape. */
void lexer_seek(Lexer *lexer, Location location);

static inline void lexer_advance(Lexer *lexer)
{
    lexer_seek(lexer, lexer->token.start + lexer->token.length);
}

/* Whether the token after the current one is this mark. */
bool lexer_precedes(const Lexer *lexer, char mark);

/* Whether the text needs no quotes as a key or after `@`. */
bool is_bare_word(const char *text);

/* Whether the character may stand in the name of a value. */
bool is_name_character(char c);

/* -1 if it is no hexadecimal digit. */
int hex_digit_value(char c);

#endif
