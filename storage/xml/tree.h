/* Small XML replies as trees, through expat, and text for XML requests. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buf.h"

typedef struct lv_xml {
    lv_str name;
    lv_str text; /* of an element with no children */
    struct lv_xml *parent, *first_child, *last_child, *next;
} lv_xml;

/* The root, held in `arena`; NULL unless `document` is whole, well formed and free of a DOCTYPE. */
const lv_xml *lv_xml_parse(lv_arena *arena, lv_str document);
/* These three take NULL. A path reads "Child/Grandchild" and follows the first of each name. */
bool lv_xml_is(const lv_xml *element, const char *name);
const lv_xml *lv_xml_find(const lv_xml *element, const char *path);
lv_str lv_xml_text(const lv_xml *element, const char *path);

/* XML 1.0 cannot hold most control characters, even escaped. */
bool lv_xml_can_carry(lv_str text);
/* Appends <name>text</name>, with the text escaped. */
void lv_xml_add_element(lv_buf *out, const char *name, lv_str text);
