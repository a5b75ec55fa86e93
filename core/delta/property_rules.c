#include "core/delta/property_rules.h"

#include "core/base/time.h"

typedef enum form {
    TEXT,
    BOOLEAN,
    DURATION,
    POSITIVE,
    COLUMN_COUNT,
    CHECKPOINT_POLICY,
    ISOLATION_LEVEL
} form;

static const struct rule {
    const char *key;
    form form;
    const char *feature; /* that the table must have for the value "true" or "v2" */
} rules[] = {
    {"delta.appendOnly", BOOLEAN, "appendOnly"},
    {"delta.autoOptimize.autoCompact", TEXT, NULL},
    {"delta.autoOptimize.optimizeWrite", BOOLEAN, NULL},
    {"delta.checkpoint.writeStatsAsJson", BOOLEAN, NULL},
    {"delta.checkpoint.writeStatsAsStruct", BOOLEAN, NULL},
    {"delta.checkpointInterval", POSITIVE, NULL},
    {"delta.checkpointPolicy", CHECKPOINT_POLICY, "v2Checkpoint"},
    {"delta.checkpointRetentionDuration", DURATION, NULL},
    {"delta.compatibility.symlinkFormatManifest.enabled", BOOLEAN, NULL},
    {"delta.dataSkippingNumIndexedCols", COLUMN_COUNT, NULL},
    {"delta.dataSkippingStatsColumns", TEXT, NULL},
    {"delta.deletedFileRetentionDuration", DURATION, NULL},
    {"delta.enableChangeDataFeed", BOOLEAN, "changeDataFeed"},
    {"delta.enableDeletionVectors", BOOLEAN, "deletionVectors"},
    {"delta.enableExpiredLogCleanup", BOOLEAN, NULL},
    {"delta.enableTypeWidening", BOOLEAN, "typeWidening"},
    {"delta.isolationLevel", ISOLATION_LEVEL, NULL},
    {"delta.logRetentionDuration", DURATION, NULL},
    {"delta.parquet.compression.codec", TEXT, NULL},
    {"delta.randomPrefixLength", POSITIVE, NULL},
    {"delta.randomizeFilePrefixes", BOOLEAN, NULL},
    {"delta.setTransactionRetentionDuration", DURATION, NULL},
    {"delta.targetFileSize", TEXT, NULL},
    {"delta.tuneFileSizesForRewrites", BOOLEAN, NULL},
};

/* Changing one of these also changes the protocol, the schema or the data, or needs the data checked. */
static const char *const engine_prefixes[] = {
    "delta.columnMapping.",
    "delta.constraints.",
    "delta.enableIceberg",
    "delta.enableInCommitTimestamps",
    "delta.enableRowTracking",
    "delta.enableVariantShredding",
    "delta.feature.",
    "delta.inCommitTimestamp",
    "delta.minReaderVersion",
    "delta.minWriterVersion",
    "delta.requireCheckpointProtection",
    "delta.rowTracking",
    "delta.universalFormat.",
};

static bool is(const char *text, const char *word)
{
    return lv_str_equal_nocase(lv_str_of(text), lv_str_of(word));
}

static const struct rule *find_rule(const char *key)
{
    for (size_t i = 0; i < LV_COUNT(rules); i++)
        if (is(key, rules[i].key))
            return &rules[i];
    return NULL;
}

const char *lv_delta_property_spelling(const char *key)
{
    const struct rule *rule = find_rule(key);
    return rule ? rule->key : key;
}

static bool is_number_from(const char *value, int64_t least)
{
    int64_t number;
    return lv_str_to_int(lv_str_of(value), &number) && number >= least && number <= INT32_MAX;
}

/* What the value should have been, or NULL if it is right. */
static const char *expectation(form kind, const char *value)
{
    int64_t ms;
    lv_error ignored;
    switch (kind) {
    case BOOLEAN:
        return is(value, "true") || is(value, "false") ? NULL : "true or false";
    case DURATION:
        return lv_interval_parse(lv_str_of(value), &ms, &ignored)
                   ? NULL
                   : "a duration in weeks, days, hours, minutes or seconds, such as 'interval 30 days'";
    case POSITIVE:
        return is_number_from(value, 1) ? NULL : "a whole number above 0";
    case COLUMN_COUNT:
        return is_number_from(value, -1) ? NULL : "a number of columns, or -1 for all";
    case CHECKPOINT_POLICY:
        return strcmp(value, "classic") == 0 || strcmp(value, "v2") == 0 ? NULL : "classic or v2";
    case ISOLATION_LEVEL:
        return is(value, "Serializable") || is(value, "WriteSerializable")
                   ? NULL
                   : "Serializable or WriteSerializable";
    default:
        return NULL;
    }
}

bool lv_delta_check_property(json_object *protocol, const char *key, const char *value, lv_error *err)
{
    for (size_t i = 0; i < LV_COUNT(engine_prefixes); i++)
        if (lv_str_starts_nocase(lv_str_of(key), lv_str_of(engine_prefixes[i])))
            return lv_fail(err, LV_REFUSED,
                           "%s belongs to a protocol feature that lakevac does not turn on or off", key) ||
                   lv_error_advise(err, "Change it with the engine that writes the table.");
    if (!value || !lv_str_starts_nocase(lv_str_of(key), LV_STR("delta.")))
        return true;
    const struct rule *rule = find_rule(key);
    if (!rule)
        return lv_fail(err, LV_USAGE, "%s is not a Delta property that lakevac knows", key) ||
               lv_error_advise(err, "Check its spelling, or set it with the engine that writes the table.");
    const char *expected = expectation(rule->form, value);
    if (expected)
        return lv_fail(err, LV_USAGE, "%s must be %s, not '%s'", key, expected, value);
    if (rule->feature && (is(value, "true") || is(value, "v2")) &&
        !lv_delta_has_feature(protocol, rule->feature))
        return lv_fail(err, LV_REFUSED, "%s=%s needs the protocol feature %s, which the table does not have",
                       key, value, rule->feature) ||
               lv_error_advise(
                   err, "lakevac does not upgrade a protocol. Set it with the engine that writes the table.");
    return true;
}

bool lv_delta_is_unportable_duration(const char *key, const char *value)
{
    const struct rule *rule = find_rule(key);
    lv_str rest = lv_str_of(value);
    return rule && rule->form == DURATION &&
           !(lv_str_take_prefix(&rest, LV_STR("interval ")) &&
             lv_str_to_int(lv_str_take_until(&rest, ' '), &(int64_t){0}) &&
             strspn(rest.data, "abcdefghijklmnopqrstuvwxyz") == rest.size);
}
