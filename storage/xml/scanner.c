#include "storage/xml/scanner.h"

#include "core/base/location.h"
#include "core/base/text.h"

typedef enum progress {
    TAKEN,
    NEEDS_MORE,
    MALFORMED,
} progress;

void lv_scanner_release(lv_scanner *scanner)
{
    lv_buf_release(&scanner->unfinished);
    lv_buf_release(&scanner->attributes);
}

static lv_str open_name(const lv_scanner *scanner, int depth)
{
    size_t start = depth > 0 ? scanner->name_ends[depth - 1] : 0;
    return (lv_str){scanner->names + start, scanner->name_ends[depth] - start};
}

static bool is_blank(lv_str text)
{
    return text.size == 0 || lv_str_trim(text).size == 0;
}

static bool end_element(lv_scanner *scanner, lv_str text)
{
    bool leaf = scanner->in_leaf;
    if (!leaf && !is_blank(text))
        return false;
    lv_scanned element = {.depth = scanner->depth,
                          .name = open_name(scanner, scanner->depth),
                          .parent = open_name(scanner, scanner->depth - 1),
                          .attributes = leaf ? lv_buf_str(&scanner->attributes) : LV_STR(""),
                          .raw_text = leaf ? text : LV_STR("")};
    scanner->in_leaf = false;
    scanner->root_ended = --scanner->depth == 0;
    return scanner->visit(scanner, &element);
}

/* Each take_ function gets what follows the '<', and on success moves it past the '>'. */
static progress take_end_tag(lv_scanner *scanner, lv_str text, lv_str *rest)
{
    if (scanner->depth == 0)
        return MALFORMED;
    lv_str name = open_name(scanner, scanner->depth);
    if (rest->size < name.size + 2)
        return NEEDS_MORE;
    if (rest->data[name.size + 1] != '>' || memcmp(rest->data + 1, name.data, name.size) != 0)
        return MALFORMED;
    *rest = lv_str_from(*rest, name.size + 2);
    return end_element(scanner, text) ? TAKEN : MALFORMED;
}

static bool is_name_byte(uint8_t c)
{
    /* A bit for each byte: digits and "-.:", letters and "_", and all beyond ASCII. */
    static const uint64_t name_bytes[] = {0x07ff600000000000, 0x07fffffe87fffffe, UINT64_MAX, UINT64_MAX};
    return name_bytes[c / 64] >> c % 64 & 1;
}

/* The offset of the '>' that is in no quoted value, or LV_NOWHERE. */
static size_t find_tag_end(lv_str tag, size_t at)
{
    for (char quote = 0; at < tag.size; at++) {
        char c = tag.data[at];
        if (!quote && c == '>')
            return at;
        if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
    }
    return LV_NOWHERE;
}

static bool begin_element(lv_scanner *scanner, lv_str name, lv_str attributes)
{
    if (name.size == 0 || name.size > LV_SCANNER_MAX_NAME || scanner->depth == LV_SCANNER_MAX_DEPTH ||
        scanner->root_ended)
        return false;
    if (attributes.size &&
        (!is_blank(lv_str_first(attributes, 1)) || lv_str_find_byte(attributes, '<') != LV_NOWHERE))
        return false;
    size_t start = scanner->name_ends[scanner->depth];
    memcpy(scanner->names + start, name.data, name.size);
    scanner->name_ends[++scanner->depth] = start + name.size;
    scanner->in_leaf = true;
    scanner->attributes.size = 0;
    if (attributes.size)
        lv_buf_add(&scanner->attributes, attributes);
    return true;
}

/* Most of a page is "<Name>text</Name>", which need not go through the open elements. False, and nothing is
 * taken, if the element is of any other form. */
static bool take_plain_leaf(const lv_scanner *scanner, size_t name_size, lv_str *rest, lv_scanned *leaf)
{
    if (name_size == 0 || name_size > LV_SCANNER_MAX_NAME || scanner->depth == 0 ||
        scanner->depth == LV_SCANNER_MAX_DEPTH || name_size == rest->size || rest->data[name_size] != '>')
        return false;
    lv_str name = {rest->data, name_size}, after = lv_str_from(*rest, name_size + 1);
    lv_str text = lv_str_first(after, lv_str_find_byte(after, '<')), end_tag = lv_str_from(after, text.size);
    if (end_tag.size < name_size + 3 || end_tag.data[1] != '/' || end_tag.data[name_size + 2] != '>' ||
        memcmp(end_tag.data + 2, name.data, name_size) != 0)
        return false;
    *leaf = (lv_scanned){scanner->depth + 1, name, open_name(scanner, scanner->depth), LV_STR(""), text};
    *rest = lv_str_from(end_tag, name_size + 3);
    return true;
}

static progress take_start_tag(lv_scanner *scanner, lv_str *rest)
{
    size_t name_size = 0;
    while (name_size < rest->size && is_name_byte((uint8_t)rest->data[name_size]))
        name_size++;
    lv_scanned leaf;
    if (take_plain_leaf(scanner, name_size, rest, &leaf)) {
        scanner->in_leaf = false;
        return scanner->visit(scanner, &leaf) ? TAKEN : MALFORMED;
    }
    size_t end = find_tag_end(*rest, name_size);
    if (end == LV_NOWHERE)
        return NEEDS_MORE;
    lv_str name = {rest->data, name_size}, attributes = {rest->data + name_size, end - name_size};
    bool empty = attributes.size && lv_str_take_suffix(&attributes, LV_STR("/"));
    *rest = lv_str_from(*rest, end + 1);
    bool ok = begin_element(scanner, name, attributes) && (!empty || end_element(scanner, LV_STR("")));
    return ok ? TAKEN : MALFORMED;
}

static progress take_declaration(const lv_scanner *scanner, lv_str *rest)
{
    size_t end = lv_str_find(*rest, LV_STR("?>"));
    if (scanner->depth > 0 || scanner->root_ended)
        return MALFORMED;
    if (end == LV_NOWHERE)
        return NEEDS_MORE;
    *rest = lv_str_from(*rest, end + 2);
    return TAKEN;
}

static progress take_token(lv_scanner *scanner, lv_str *input)
{
    size_t open = input->data[0] == '<' ? 0 : lv_str_find_byte(*input, '<');
    if (open == LV_NOWHERE || open + 1 == input->size)
        return NEEDS_MORE;
    lv_str text = {input->data, open}, rest = lv_str_from(*input, open + 1);
    if (scanner->depth == 0)
        lv_str_take_prefix(&text, LV_STR("\xef\xbb\xbf"));
    progress result = rest.data[0] == '/'   ? take_end_tag(scanner, text, &rest)
                      : !is_blank(text)     ? MALFORMED
                      : rest.data[0] == '?' ? take_declaration(scanner, &rest)
                                            : take_start_tag(scanner, &rest);
    if (result == TAKEN)
        *input = rest;
    return result;
}

/* Completes the token left from the last piece, copying no more than it needs. */
static bool finish_token(lv_scanner *scanner, lv_str *bytes)
{
    while (scanner->unfinished.size && bytes->size) {
        size_t end = lv_str_find_byte(*bytes, '>');
        lv_str piece = end == LV_NOWHERE ? *bytes : lv_str_first(*bytes, end + 1);
        if (scanner->unfinished.size + piece.size > LV_SCANNER_MAX_TOKEN)
            return false;
        lv_buf_add(&scanner->unfinished, piece);
        *bytes = lv_str_from(*bytes, piece.size);
        lv_str token = lv_buf_str(&scanner->unfinished);
        progress result = take_token(scanner, &token);
        if (result == MALFORMED)
            return false;
        if (result == TAKEN)
            scanner->unfinished.size = 0;
    }
    return true;
}

bool lv_scanner_feed(lv_scanner *scanner, lv_str bytes)
{
    if (!finish_token(scanner, &bytes))
        return false;
    progress result = TAKEN;
    while (bytes.size && result == TAKEN)
        result = take_token(scanner, &bytes);
    if (result == MALFORMED || bytes.size > LV_SCANNER_MAX_TOKEN)
        return false;
    lv_buf_add(&scanner->unfinished, bytes);
    return true;
}

bool lv_scanner_is_complete(const lv_scanner *scanner)
{
    return scanner->root_ended && is_blank(lv_buf_str(&scanner->unfinished));
}

static bool add_character(lv_buf *out, lv_str digits)
{
    uint32_t base = lv_str_take_prefix(&digits, LV_STR("x")) ? 16 : 10, code_point = 0;
    for (size_t i = 0; i < digits.size; i++) {
        int digit = lv_hex_digit(digits.data[i]);
        if (digit < 0 || (uint32_t)digit >= base)
            return false;
        code_point = code_point * base + (uint32_t)digit;
        if (code_point > 0x10ffff)
            return false;
    }
    if (digits.size == 0 || (code_point >= 0xd800 && code_point <= 0xdfff))
        return false;
    lv_utf8_add(out, code_point);
    return true;
}

static bool add_reference(lv_buf *out, lv_str name)
{
    static const char *const entities[][2] = {
        {"amp", "&"}, {"lt", "<"}, {"gt", ">"}, {"quot", "\""}, {"apos", "'"}};
    for (size_t i = 0; i < LV_COUNT(entities); i++) {
        if (lv_str_is(name, entities[i][0])) {
            lv_buf_add_byte(out, entities[i][1][0]);
            return true;
        }
    }
    return lv_str_take_prefix(&name, LV_STR("#")) && add_character(out, name);
}

bool lv_scanner_add_text(lv_buf *out, lv_str raw_text)
{
    for (size_t at; (at = lv_str_find_byte(raw_text, '&')) != LV_NOWHERE;) {
        lv_buf_add(out, lv_str_first(raw_text, at));
        raw_text = lv_str_from(raw_text, at + 1);
        if (lv_str_find_byte(raw_text, ';') == LV_NOWHERE ||
            !add_reference(out, lv_str_take_until(&raw_text, ';')))
            return false;
    }
    lv_buf_add(out, raw_text);
    return true;
}
