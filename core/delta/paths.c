#include "core/delta/paths.h"

#include "core/base/text.h"

void lv_delta_resolver_release(lv_delta_resolver *resolver)
{
    lv_buf_release(&resolver->decoded);
    lv_buf_release(&resolver->mapped);
    lv_buf_release(&resolver->joined);
    lv_buf_release(&resolver->normalised);
    lv_buf_release(&resolver->key);
}

static bool is_under_root(const lv_delta_resolver *resolver, lv_str absolute, lv_str *relative)
{
    lv_location root = lv_location_parse(resolver->root), location = lv_location_parse(absolute);
    /* A path with no scheme lies in the table's own store. */
    return (location.scheme.size == 0 || lv_location_same_store(root, location)) &&
           lv_path_under(root.path, location.path, relative) && relative->size > 0;
}

static lv_delta_path place(lv_delta_resolver *resolver, lv_str text, bool is_absolute)
{
    lv_delta_path path = {.inside = true, .path = text};
    if (!is_absolute && !lv_path_needs_normalising(text))
        return path;
    if (is_absolute) {
        text = lv_prefix_map_apply(resolver->maps, resolver->map_count, text, &resolver->mapped);
    } else {
        lv_buf_set(&resolver->joined, resolver->root);
        lv_buf_add_byte(&resolver->joined, '/');
        lv_buf_add(&resolver->joined, text);
        text = lv_buf_str(&resolver->joined);
    }
    lv_str spelt = lv_location_parse(text).path;
    if (lv_path_needs_normalising(spelt)) {
        if (!is_under_root(resolver, text, &path.literal))
            path.literal = (lv_str){0};
        lv_buf_set(&resolver->normalised, lv_str_first(text, text.size - spelt.size));
        lv_path_add_normalised(&resolver->normalised, spelt);
        text = lv_buf_str(&resolver->normalised);
    }
    path.inside = is_under_root(resolver, text, &path.path);
    if (!path.inside)
        path.path = text;
    return path;
}

static bool decode(lv_delta_resolver *resolver, lv_str logged, lv_str *text, lv_error *err)
{
    *text = logged;
    if (lv_str_find_byte(logged, '%') == LV_NOWHERE)
        return true;
    resolver->decoded.size = 0;
    if (!lv_percent_decode(&resolver->decoded, logged))
        return lv_fail(err, LV_REFUSED, "the path '%.*s' is not a valid URI: a %% lacks its two hex digits",
                       LV_STR_ARG(logged));
    *text = lv_buf_str(&resolver->decoded);
    return true;
}

static bool starts_at_a_store(lv_str logged, lv_str decoded)
{
    return lv_location_is_absolute(logged) || lv_str_starts(decoded, LV_STR("/"));
}

bool lv_delta_resolve(lv_delta_resolver *resolver, lv_str logged, lv_delta_path *path, lv_error *err)
{
    lv_str text;
    if (!decode(resolver, logged, &text, err))
        return false;
    *path = place(resolver, text, starts_at_a_store(logged, text));
    return true;
}

enum { Z85_UUID_SIZE = 20 };

static bool decode_z85_uuid(lv_str text, uint8_t uuid[16])
{
    const lv_str digits =
        LV_STR("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#");
    for (size_t group = 0; group < 4; group++) {
        uint64_t value = 0;
        for (size_t i = 0; i < 5; i++) {
            size_t digit = lv_str_find_byte(digits, text.data[group * 5 + i]);
            if (digit == LV_NOWHERE)
                return false;
            value = value * digits.size + digit;
        }
        if (value > UINT32_MAX)
            return false;
        for (size_t i = 0; i < 4; i++)
            uuid[group * 4 + i] = (uint8_t)(value >> (24 - 8 * i));
    }
    return true;
}

bool lv_delta_resolve_vector(lv_delta_resolver *resolver, const lv_delta_vector *vector, lv_delta_path *path,
                             lv_error *err)
{
    *path = (lv_delta_path){0};
    lv_str type = vector->storage_type, text = vector->path_or_inline;
    if (type.size == 0 || lv_str_is(type, "i"))
        return true;
    if (lv_str_is(type, "p"))
        return lv_delta_resolve(resolver, text, path, err);
    if (!lv_str_is(type, "u"))
        return lv_fail(err, LV_REFUSED, "a deletion vector has the unknown storage type '%.*s'",
                       LV_STR_ARG(type));
    uint8_t uuid[16];
    if (text.size < Z85_UUID_SIZE || !decode_z85_uuid(lv_str_from(text, text.size - Z85_UUID_SIZE), uuid))
        return lv_fail(err, LV_REFUSED, "the deletion vector '%.*s' does not end in an encoded UUID",
                       LV_STR_ARG(text));
    lv_buf *name = &resolver->decoded;
    lv_buf_set(name, lv_str_first(text, text.size - Z85_UUID_SIZE));
    lv_buf_printf(name, "%sdeletion_vector_%s.bin", name->size ? "/" : "", lv_text_uuid(uuid).text);
    *path = place(resolver, lv_buf_str(name), lv_location_is_absolute(lv_buf_str(name)));
    return true;
}

static void add_field(lv_buf *key, lv_str field)
{
    lv_buf_add_varint(key, field.size);
    lv_buf_add(key, field);
}

/* Readers complete a path such as /t/f from the table's store, and compare the rest as it is spelt. */
static lv_location qualify(const lv_delta_resolver *resolver, lv_str absolute)
{
    lv_location location = lv_location_parse(absolute);
    if (location.scheme.size == 0) {
        location = lv_location_parse(resolver->root);
        location.path = absolute;
    }
    if (location.scheme.size == 0)
        location.scheme = LV_STR("file");
    return location;
}

bool lv_delta_file_key(lv_delta_resolver *resolver, const lv_delta_action *action, uint64_t seed,
                       lv_wide_fingerprint *key, lv_error *err)
{
    lv_str path;
    if (!decode(resolver, action->path, &path, err))
        return false;
    bool is_relative = !starts_at_a_store(action->path, path);
    if (is_relative && action->vector.storage_type.size == 0) {
        *key = lv_fingerprint_wide(path, seed);
        return true;
    }
    lv_location location = is_relative ? (lv_location){.path = path} : qualify(resolver, path);
    resolver->key.size = 0;
    add_field(&resolver->key, location.scheme);
    add_field(&resolver->key, location.authority);
    add_field(&resolver->key, location.path);
    add_field(&resolver->key, action->vector.storage_type);
    add_field(&resolver->key, action->vector.path_or_inline);
    lv_buf_add_zigzag(&resolver->key, action->vector.offset);
    *key = lv_fingerprint_wide(lv_buf_str(&resolver->key), ~seed);
    return true;
}
