#include "storage/auth/sigv4.h"

#include "core/base/location.h"
#include "core/base/time.h"
#include "storage/auth/fields.h"

#include <stdio.h>

enum { DATE_SIZE = sizeof "20150830" - 1 };

void lv_sigv4_release(lv_sigv4 *signer)
{
    lv_buf_release(&signer->key_inputs);
    lv_hmac_release(&signer->key);
    lv_buf_release(&signer->scope);
    lv_buf_release(&signer->canonical);
    lv_buf_release(&signer->names);
    lv_buf_release(&signer->scratch);
}

static lv_text timestamp(int64_t ms)
{
    lv_civil c = lv_time_to_civil(ms);
    lv_text result;
    snprintf(result.text, sizeof result.text, "%04d%02d%02dT%02d%02d%02dZ", c.year, (uint8_t)c.month,
             (uint8_t)c.day, (uint8_t)c.hour, (uint8_t)c.minute, (uint8_t)c.second);
    return result;
}

static void add_line(lv_buf *out, lv_str text)
{
    lv_buf_add(out, text);
    lv_buf_add_byte(out, '\n');
}

static void set_joined(lv_buf *out, const lv_str *parts, size_t count)
{
    out->size = 0;
    for (size_t i = 0; i < count; i++)
        lv_buf_add(out, parts[i]);
}

#define SET_JOINED(out, ...) set_joined(out, (lv_str[]){__VA_ARGS__}, LV_COUNT(((lv_str[]){__VA_ARGS__})))

static void add_hash(lv_buf *out, lv_str bytes)
{
    lv_digest hash = lv_sha256(bytes);
    lv_buf_add_hex(out, lv_digest_str(&hash));
}

static lv_str escaped(lv_sigv4 *signer, lv_arena *arena, lv_str text)
{
    signer->scratch.size = 0;
    lv_percent_encode(&signer->scratch, text, "");
    return lv_arena_copy(arena, lv_buf_str(&signer->scratch));
}

static void add_query(lv_sigv4 *signer, lv_arena *arena, lv_str query)
{
    lv_fields fields = lv_fields_of_query(arena, query);
    for (lv_field *field = fields.items; field < fields.items + fields.count; field++)
        *field = (lv_field){escaped(signer, arena, field->name), escaped(signer, arena, field->value)};
    lv_fields_sort(fields);
    for (size_t i = 0; i < fields.count; i++) {
        lv_buf_add(&signer->canonical, i ? LV_STR("&") : LV_STR(""));
        lv_buf_add(&signer->canonical, fields.items[i].name);
        lv_buf_add_byte(&signer->canonical, '=');
        lv_buf_add(&signer->canonical, fields.items[i].value);
    }
    lv_buf_add_byte(&signer->canonical, '\n');
}

static void add_with_single_spaces(lv_buf *out, lv_str value)
{
    for (size_t at; (at = lv_str_find(value, LV_STR("  "))) != LV_NOWHERE; value = lv_str_from(value, at + 1))
        lv_buf_add(out, lv_str_first(value, at));
    lv_buf_add(out, value);
}

static void add_headers(lv_sigv4 *signer, lv_arena *arena, lv_str headers)
{
    lv_fields fields = lv_fields_of_headers(arena, headers);
    lv_fields_sort(fields);
    signer->names.size = 0;
    for (size_t i = 0; i < fields.count; i++) {
        lv_buf_add(&signer->canonical, fields.items[i].name);
        lv_buf_add_byte(&signer->canonical, ':');
        add_with_single_spaces(&signer->canonical, fields.items[i].value);
        lv_buf_add_byte(&signer->canonical, '\n');
        lv_buf_add(&signer->names, i ? LV_STR(";") : LV_STR(""));
        lv_buf_add(&signer->names, fields.items[i].name);
    }
    lv_buf_add_byte(&signer->canonical, '\n');
    add_line(&signer->canonical, lv_buf_str(&signer->names));
}

static void write_canonical_request(lv_sigv4 *signer, const lv_http_request *request, const char *service)
{
    lv_arena arena = {0};
    lv_buf *out = &signer->canonical;
    lv_url url = lv_url_split(lv_buf_str(&request->url));
    lv_str headers = lv_buf_str(&request->headers);
    out->size = 0;
    add_line(out, lv_str_of(request->method));
    /* Every service but S3 escapes the path a second time. */
    bool s3 = lv_str_starts(lv_str_of(service), LV_STR("s3")) && strcmp(service, "s3tables") != 0;
    lv_percent_encode(out, url.path.size ? url.path : LV_STR("/"), s3 ? "/%" : "/");
    lv_buf_add_byte(out, '\n');
    add_query(signer, &arena, url.query);
    add_headers(signer, &arena, headers);
    lv_str stated_hash = lv_http_find_header(headers, "x-amz-content-sha256");
    if (stated_hash.size)
        lv_buf_add(out, stated_hash);
    else
        add_hash(out, request->body);
    lv_arena_release(&arena);
}

static void derive_key(lv_sigv4 *signer, lv_str secret)
{
    lv_buf *inputs = &signer->scratch;
    lv_buf_set(inputs, LV_STR("AWS4"));
    lv_buf_add(inputs, secret);
    size_t first_key_size = inputs->size;
    lv_buf_add(inputs, lv_buf_str(&signer->scope));
    if (lv_str_equal(lv_buf_str(inputs), lv_buf_str(&signer->key_inputs)))
        return;
    lv_buf_set(&signer->key_inputs, lv_buf_str(inputs));
    lv_str key = lv_str_first(lv_buf_str(inputs), first_key_size);
    lv_digest derived;
    for (lv_str scope = lv_buf_str(&signer->scope); scope.size; key = lv_digest_str(&derived))
        derived = lv_hmac_sha256(key, lv_str_take_until(&scope, '/'));
    lv_hmac_set_key(&signer->key, key);
}

static lv_digest signature(lv_sigv4 *signer, lv_str time)
{
    lv_buf *text = &signer->scratch;
    lv_buf_set(text, LV_STR("AWS4-HMAC-SHA256\n"));
    add_line(text, time);
    add_line(text, lv_buf_str(&signer->scope));
    add_hash(text, lv_buf_str(&signer->canonical));
    return lv_hmac_of(&signer->key, lv_buf_str(text));
}

void lv_sigv4_sign(lv_sigv4 *signer, lv_http_request *request, const lv_credential *credential,
                   const char *service, lv_str region, int64_t now_ms)
{
    if (credential->kind != LV_CREDENTIAL_KEY)
        return;
    if (!signer->time.text[0] || signer->second != now_ms / LV_SECOND)
        signer->time = timestamp(now_ms);
    signer->second = now_ms / LV_SECOND;
    lv_str time = lv_str_of(signer->time.text);
    lv_http_add_header(request, "host", lv_url_split(lv_buf_str(&request->url)).host);
    lv_http_add_header(request, "x-amz-date", time);
    if (credential->token.size)
        lv_http_add_header(request, "x-amz-security-token", lv_buf_str(&credential->token));
    SET_JOINED(&signer->scope, lv_str_first(time, DATE_SIZE), LV_STR("/"), region, LV_STR("/"),
               lv_str_of(service), LV_STR("/aws4_request"));
    write_canonical_request(signer, request, service);
    derive_key(signer, lv_buf_str(&credential->secret));
    lv_digest signed_hash = signature(signer, time);

    lv_buf *value = &signer->scratch;
    SET_JOINED(value, LV_STR("AWS4-HMAC-SHA256 Credential="), lv_buf_str(&credential->id), LV_STR("/"),
               lv_buf_str(&signer->scope), LV_STR(", SignedHeaders="), lv_buf_str(&signer->names),
               LV_STR(", Signature="));
    lv_buf_add_hex(value, lv_digest_str(&signed_hash));
    lv_http_add_header(request, "authorization", lv_buf_str(value));
}
