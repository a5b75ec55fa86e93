#include "coordinator/explain/usage_report.h"

#include "coordinator/cli/output.h"

static json_object *new_holding(const lv_holding *holding)
{
    json_object *json = lv_json_new_object();
    bool has_cost = holding->amount.files == 0 || lv_holding_is_priced(holding);
    lv_json_set_int(json, "files", holding->amount.files);
    lv_json_set_int(json, "bytes", holding->amount.bytes);
    lv_json_set(json, "monthly_cost", has_cost ? lv_json_new_dollars(holding->monthly_cost) : NULL);
    return json;
}

static json_object *set_holdings(json_object *json, const lv_caption *captions, const lv_holding *holdings,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        lv_json_set(json, captions[i].name, new_holding(&holdings[i]));
    return json;
}

void lv_usage_fill_json(const lv_usage *usage, json_object *json)
{
    const lv_usage_figures *figures = &usage->figures;
    lv_json_set(json, "total", new_holding(&figures->total));
    set_holdings(json, lv_shares, figures->by_share, LV_SHARE_COUNT);
    lv_json_set(json, "archived", new_holding(&figures->archived));
    lv_json_set_int(json, "files_unpriced", figures->total.unpriced_files);
    lv_json_set(json, "freed_by_retention",
                set_holdings(lv_json_new_object(), lv_retentions, figures->freed_by, LV_RETENTION_COUNT));
    lv_json_set(json, "garbage_by_age",
                set_holdings(lv_json_new_object(), lv_ages, figures->garbage_by_age, LV_AGE_COUNT));
    json_object *partitions = lv_json_new_array();
    for (size_t i = 0; i < usage->partitions.count; i++) {
        json_object *partition = new_holding(&usage->partitions.items[i].garbage);
        lv_json_set_cstr(partition, "partition", usage->partitions.items[i].name);
        lv_json_push(partitions, partition);
    }
    lv_json_set(json, "worst_partitions", partitions);
}

void lv_usage_add_cells(const lv_usage_figures *figures, lv_buf *cells)
{
    lv_buf_printf(cells, "%12s%12s%12s%12s%17s", lv_text_bytes(figures->total.amount.bytes).text,
                  lv_text_bytes(figures->by_share[LV_SHARE_LIVE].amount.bytes).text,
                  lv_text_bytes(figures->by_share[LV_SHARE_TIME_TRAVEL].amount.bytes).text,
                  lv_text_bytes(figures->garbage.amount.bytes).text,
                  lv_holding_cost_text(&figures->garbage).text);
}

static void add_row(lv_buf *lines, const char *label, const lv_holding *holding, bool with_cost)
{
    lv_add_line(lines, "  %-22s%13s%12s%*s", label, lv_text_count(holding->amount.files).text,
                lv_text_bytes(holding->amount.bytes).text, with_cost ? 17 : 0,
                with_cost ? lv_holding_cost_text(holding).text : "");
}

void lv_usage_add_lines(const lv_usage *usage, lv_buf *lines)
{
    const lv_usage_figures *figures = &usage->figures;
    bool priced = lv_holding_is_priced(&figures->total);
    lv_add_line(lines, "%37s%12s%s", "files", "size", priced ? "          a month" : "");
    for (size_t i = 0; i < LV_SHARE_COUNT; i++)
        add_row(lines, lv_shares[i].label, &figures->by_share[i], priced);
    add_row(lines, "total", &figures->total, priced);
    if (figures->archived.amount.files)
        add_row(lines, "of which archived", &figures->archived, priced);
    lv_add_line(lines, "A vacuum would free, with a retention of");
    for (size_t i = 0; i < LV_RETENTION_COUNT; i++)
        add_row(lines, lv_retentions[i].label, &figures->freed_by[i], priced);
    if (priced && figures->total.unpriced_files)
        lv_add_line(lines, "The costs leave out %s on a disk or in a storage class that has no price.",
                    lv_text_amount(figures->total.unpriced_files, "file").text);
}
