/* A streaming reader for listing pages, which are too many for expat to keep up with. It takes the XML that
 * stores write: elements, attributes, a declaration and character references. Anything else is an error. */
#pragma once

#include "core/base/buf.h"

enum {
    LV_SCANNER_MAX_DEPTH = 16,
    LV_SCANNER_MAX_NAME = 256,
    LV_SCANNER_MAX_TOKEN = 64 << 10, /* some text and the tag after it */
};

/* An element that has just ended. The views last until the visitor returns. */
typedef struct lv_scanned {
    int depth; /* the root is 1 */
    lv_str name;
    lv_str parent;     /* its name */
    lv_str attributes; /* as written; of an element with no children */
    lv_str raw_text;   /* likewise; see lv_scanner_add_text */
} lv_scanned;

/* Set `visit`, and zero the rest. */
typedef struct lv_scanner {
    /* Returning false fails the scan. */
    bool (*visit)(struct lv_scanner *scanner, const lv_scanned *element);
    lv_buf unfinished; /* a token that the last piece ended in */
    lv_buf attributes;
    int depth;
    bool in_leaf, root_ended;
    size_t name_ends[LV_SCANNER_MAX_DEPTH + 1];
    char names[LV_SCANNER_MAX_DEPTH * LV_SCANNER_MAX_NAME]; /* of the open elements, end to end */
} lv_scanner;

void lv_scanner_release(lv_scanner *scanner);
/* Takes the next piece, cut anywhere. After a failure, only release the scanner. */
LV_MUST_USE bool lv_scanner_feed(lv_scanner *scanner, lv_str bytes);
/* Whether what it was fed is one whole document. */
bool lv_scanner_is_complete(const lv_scanner *scanner);
/* Appends raw text with its references resolved. False on one that is malformed or unknown. */
LV_MUST_USE bool lv_scanner_add_text(lv_buf *out, lv_str raw_text);
