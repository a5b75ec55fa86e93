#include "storage/xml/scanner.h"
#include "support/unit.h"

#define DOCUMENT \
    "\xef\xbb\xbf<?xml version=\"1.0\"?>\n<R a='>'> <E><K x=\"1\">a&amp;&#x20AC;&#13;></K><N/></E></R>"

typedef struct recorder {
    lv_scanner scanner;
    lv_buf seen;
} recorder;

static bool record(lv_scanner *scanner, const lv_scanned *element)
{
    lv_buf *seen = &((recorder *)scanner)->seen;
    lv_buf_printf(seen, "[%d %.*s/%.*s%.*s]", element->depth, LV_STR_ARG(element->parent),
                  LV_STR_ARG(element->name), LV_STR_ARG(element->attributes));
    return lv_scanner_add_text(seen, element->raw_text);
}

/* `expected` is NULL if the document must be turned down. */
static void assert_scan(lv_str document, size_t piece, const char *expected)
{
    recorder r = {.scanner.visit = record};
    bool ok = true;
    for (; ok && document.size; document = lv_str_from(document, piece))
        ok = lv_scanner_feed(&r.scanner, lv_str_first(document, piece));
    assert_int_equal(ok && lv_scanner_is_complete(&r.scanner), expected != NULL);
    if (expected)
        assert_str(lv_buf_str(&r.seen), expected);
    lv_scanner_release(&r.scanner);
    lv_buf_release(&r.seen);
}

TEST(pieces_of_any_size_read_alike)
{
    for (size_t piece = 1; piece <= sizeof DOCUMENT; piece++)
        assert_scan(LV_STR(DOCUMENT "\n"), piece, "[3 E/K x=\"1\"]a&\xe2\x82\xac\r>[3 E/N][2 R/E][1 /R]");
}

TEST(no_beginning_is_a_whole_document)
{
    for (size_t size = 0; size < sizeof DOCUMENT - 1; size++)
        assert_scan(lv_str_first(LV_STR(DOCUMENT), size), 7, NULL);
}

TEST(malformed_documents)
{
    static const char *const documents[] = {
        "<a></b>",
        "<a></ab>",
        "</a>",
        "<a/><a/>",
        "<a/>x",
        "x<a/>",
        "<a>x<b/></a>",
        "<a><b/>x</a>",
        "<a><b>x</c></a>",
        "<a><b>x</bc></a>",
        "<a><b>x</b>y</a>",
        "<a></a><b>x</b>",
        "<a><>x</></a>",
        "<>",
        "<a=1/>",
        "<a>&b;</a>",
        "<a>&amp</a>",
        "<a>&#;</a>",
        "<a>&#xD800;</a>",
        "<a>&#99999999999;</a>",
        "<a><![CDATA[x]]></a>",
        "<!DOCTYPE a><a/>",
        "<a><?x?></a>",
    };
    for (size_t i = 0; i < LV_COUNT(documents); i++) {
        assert_scan(lv_str_of(documents[i]), 1, NULL);
        assert_scan(lv_str_of(documents[i]), 100, NULL);
    }
}

TEST(limits)
{
    lv_buf deep = {0}, wide = {0};
    for (int i = 0; i < 2 * (LV_SCANNER_MAX_DEPTH + 1); i++)
        lv_buf_printf(&deep, i <= LV_SCANNER_MAX_DEPTH ? "<a>" : "</a>");
    assert_scan(lv_buf_str(&deep), 100, NULL);
    lv_buf_printf(&wide, "<a>%*s</a>", 2 * LV_SCANNER_MAX_TOKEN, "");
    assert_scan(lv_buf_str(&wide), 4096, NULL);
    wide.size = 0;
    lv_buf_printf(&wide, "<a%0*d/>", LV_SCANNER_MAX_NAME, 0);
    assert_scan(lv_buf_str(&wide), 4096, NULL);
    lv_buf_release(&deep);
    lv_buf_release(&wide);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_of_any_size_read_alike),
        cmocka_unit_test(no_beginning_is_a_whole_document),
        cmocka_unit_test(malformed_documents),
        cmocka_unit_test(limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
