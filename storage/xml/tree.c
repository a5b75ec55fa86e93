#include "storage/xml/tree.h"

#include "core/base/text.h"

#include <expat.h>

enum { LARGEST_DOCUMENT = 16 << 20, MOST_ELEMENTS = 100000 };

typedef struct builder {
    XML_Parser parser;
    lv_arena *arena;
    lv_xml document; /* the root's parent */
    lv_xml *open;
    lv_buf text;
    size_t elements;
} builder;

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    builder *b = context;
    lv_xml *element = lv_arena_alloc(b->arena, 1, sizeof *element), *parent = b->open;
    element->name = lv_arena_copy(b->arena, lv_str_of(name));
    element->parent = parent;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
    b->open = parent->last_child = element;
    b->text.size = 0;
    if (++b->elements > MOST_ELEMENTS)
        XML_StopParser(b->parser, XML_FALSE);
}

static void on_end(void *context, const char *name)
{
    (void)name;
    builder *b = context;
    if (!b->open->first_child)
        b->open->text = lv_arena_copy(b->arena, lv_buf_str(&b->text));
    b->open = b->open->parent;
}

static void on_text(void *context, const char *text, int size)
{
    lv_buf_add(&((builder *)context)->text, (lv_str){text, (size_t)size});
}

static void on_doctype(void *context, const char *name, const char *system, const char *public, int subset)
{
    (void)name, (void)system, (void)public, (void)subset;
    XML_StopParser(((builder *)context)->parser, XML_FALSE);
}

const lv_xml *lv_xml_parse(lv_arena *arena, lv_str document)
{
    document = lv_str_trim(document); /* S3 sends blanks ahead of a slow reply */
    if (document.size == 0 || document.size > LARGEST_DOCUMENT)
        return NULL;
    builder b = {.parser = lv_allocated(XML_ParserCreate(NULL)), .arena = arena};
    b.open = &b.document;
    XML_SetUserData(b.parser, &b);
    XML_SetElementHandler(b.parser, on_start, on_end);
    XML_SetCharacterDataHandler(b.parser, on_text);
    XML_SetStartDoctypeDeclHandler(b.parser, on_doctype);
    bool ok = XML_Parse(b.parser, document.data, (int)document.size, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(b.parser);
    lv_buf_release(&b.text);
    lv_xml *root = ok ? b.document.first_child : NULL;
    if (root)
        root->parent = NULL;
    return root;
}

bool lv_xml_is(const lv_xml *element, const char *name)
{
    return element && lv_str_is(element->name, name);
}

const lv_xml *lv_xml_find(const lv_xml *element, const char *path)
{
    for (lv_str rest = lv_str_of(path); element && rest.size;) {
        lv_str name = lv_str_take_until(&rest, '/');
        element = element->first_child;
        while (element && !lv_str_equal(element->name, name))
            element = element->next;
    }
    return element;
}

lv_str lv_xml_text(const lv_xml *element, const char *path)
{
    element = lv_xml_find(element, path);
    return element && element->text.data ? element->text : LV_STR("");
}

bool lv_xml_can_carry(lv_str text)
{
    for (size_t at = lv_str_plain_run(text, 0, 0, 0), size; at < text.size; at += size) {
        uint8_t c = (uint8_t)text.data[at];
        size = 1;
        if (c < ' ' && c != '\t' && c != '\n' && c != '\r')
            return false;
        if (c < 0x80)
            continue;
        lv_str rest = lv_str_from(text, at);
        size = lv_utf8_sequence(rest);
        if (!size || lv_str_starts(rest, LV_STR("\xef\xbf\xbe")) ||
            lv_str_starts(rest, LV_STR("\xef\xbf\xbf")))
            return false;
    }
    return true;
}

static void add_escaped(lv_buf *out, lv_str text)
{
    /* A parser would turn a bare carriage return into a line feed, and so name another key. */
    static const char *const escapes[256] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['\r'] = "&#13;", ['\n'] = "&#10;", ['\t'] = "&#9;"};
    size_t plain_from = 0;
    for (size_t i = lv_str_plain_run(text, '&', '<', '>'); i < text.size; i++) {
        const char *escape = escapes[(uint8_t)text.data[i]];
        if (escape) {
            lv_buf_add(out, (lv_str){text.data + plain_from, i - plain_from});
            lv_buf_add(out, lv_str_of(escape));
            plain_from = i + 1;
        }
    }
    lv_buf_add(out, lv_str_from(text, plain_from));
}

void lv_xml_add_element(lv_buf *out, const char *name, lv_str text)
{
    lv_buf_add_byte(out, '<');
    lv_buf_add(out, lv_str_of(name));
    lv_buf_add_byte(out, '>');
    add_escaped(out, text);
    lv_buf_add(out, LV_STR("</"));
    lv_buf_add(out, lv_str_of(name));
    lv_buf_add_byte(out, '>');
}
