#include "core/codec/compression.h"

#include <assert.h>
#include <libdeflate.h>
#include <limits.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

enum { ZLIB_RAW = -MAX_WBITS, ZLIB_DETECT = MAX_WBITS + 32 };
/* An expiry waits for its journal, which may name millions of files. */
enum { FASTEST_DEFLATE = 1 };

enum { LARGEST_STEP = 4 << 20 };

typedef enum outcome {
    DECODED,
    DAMAGED,
    TOO_LARGE,
    TOO_DENSE,
} outcome;

/* Streams get room step by step, so that memory follows what the input really holds. One byte past the
 * limit tells a stream that fits exactly from one that goes on. */
static size_t next_room(lv_str input, size_t produced, size_t limit)
{
    return LV_MIN(LV_MIN(LV_MAX(produced, input.size * 3) + 1024, LARGEST_STEP), limit - produced + 1);
}

static bool may_go_on(size_t consumed, size_t produced, size_t limit)
{
    return produced <= LV_MIN(limit, lv_greatest_expansion(consumed));
}

static outcome judge(size_t consumed, size_t produced, size_t limit, bool ended)
{
    return produced > limit                        ? TOO_LARGE
           : !may_go_on(consumed, produced, limit) ? TOO_DENSE
           : ended                                 ? DECODED
                                                   : DAMAGED;
}

static outcome from_snappy(lv_str input, size_t limit, lv_buf *out)
{
    const size_t greatest_ratio = 32; /* a three-byte copy gives 64 bytes at most */
    size_t size;
    if (snappy_uncompressed_length(input.data, input.size, &size) != SNAPPY_OK ||
        size / greatest_ratio > input.size)
        return DAMAGED;
    if (size > limit)
        return TOO_LARGE;
    if (snappy_uncompress(input.data, input.size, lv_buf_reserve(out, size), &size) != SNAPPY_OK)
        return DAMAGED;
    out->size += size;
    return DECODED;
}

static outcome from_zlib(lv_str input, int framing, size_t limit, lv_buf *out)
{
    z_stream stream = {.next_in = (const Bytef *)input.data, .avail_in = (uInt)input.size};
    if (inflateInit2(&stream, framing) != Z_OK)
        lv_out_of_memory();
    size_t produced = 0;
    int status = Z_OK;
    while (status == Z_OK && may_go_on(input.size - stream.avail_in, produced, limit)) {
        size_t room = next_room(input, produced, limit);
        stream.next_out = (Bytef *)lv_buf_reserve(out, room);
        stream.avail_out = (uInt)room;
        status = inflate(&stream, Z_NO_FLUSH);
        out->size += room - stream.avail_out;
        produced += room - stream.avail_out;
        if (status == Z_STREAM_END && stream.avail_in > 0 && framing != ZLIB_RAW)
            status = inflateReset(&stream);
    }
    if (status == Z_MEM_ERROR)
        lv_out_of_memory();
    inflateEnd(&stream);
    return judge(input.size - stream.avail_in, produced, limit, status == Z_STREAM_END);
}

/* Avro's blocks are small, and much of the work of marking an Iceberg table. libdeflate reads one twice as
 * fast as zlib, but only into room that is there beforehand, so a block that outgrows that is streamed. */
static outcome from_deflate(lv_str input, size_t limit, lv_buf *out)
{
    const size_t generous_ratio = 32;
    size_t room = LV_MIN(LV_MIN(input.size * generous_ratio, LARGEST_STEP), limit), size = 0;
    struct libdeflate_decompressor *decompressor = lv_allocated(libdeflate_alloc_decompressor());
    enum libdeflate_result status = libdeflate_deflate_decompress(decompressor, input.data, input.size,
                                                                  lv_buf_reserve(out, room), room, &size);
    libdeflate_free_decompressor(decompressor);
    if (status == LIBDEFLATE_INSUFFICIENT_SPACE)
        return from_zlib(input, ZLIB_RAW, limit, out);
    if (status != LIBDEFLATE_SUCCESS)
        return DAMAGED;
    out->size += size;
    return DECODED;
}

static outcome from_zstd(lv_str input, size_t limit, lv_buf *out)
{
    ZSTD_DCtx *context = lv_allocated(ZSTD_createDCtx());
    ZSTD_inBuffer in = {input.data, input.size, 0};
    size_t produced = 0, pending;
    bool more;
    do {
        size_t room = next_room(input, produced, limit);
        ZSTD_outBuffer chunk = {lv_buf_reserve(out, room), room, 0};
        pending = ZSTD_decompressStream(context, &chunk, &in);
        out->size += chunk.pos;
        produced += chunk.pos;
        more = in.pos < in.size || (pending > 0 && chunk.pos == room);
    } while (more && !ZSTD_isError(pending) && may_go_on(in.pos, produced, limit));
    if (ZSTD_getErrorCode(pending) == ZSTD_error_memory_allocation)
        lv_out_of_memory();
    ZSTD_freeDCtx(context);
    return judge(in.pos, produced, limit, pending == 0);
}

static outcome from_lz4(lv_str input, size_t limit, lv_buf *out)
{
    const size_t greatest_ratio = 255;
    size_t room = LV_MIN(limit, input.size * greatest_ratio);
    int size = LZ4_decompress_safe(input.data, lv_buf_reserve(out, room), (int)input.size, (int)room);
    if (size < 0)
        return DAMAGED;
    out->size += (size_t)size;
    return DECODED;
}

static outcome decode(lv_codec codec, lv_str input, size_t limit, lv_buf *out)
{
    if (input.size == 0 || input.size > INT_MAX)
        return DAMAGED;
    switch (codec) {
    case LV_CODEC_SNAPPY:
        return from_snappy(input, limit, out);
    case LV_CODEC_GZIP:
        return from_zlib(input, ZLIB_DETECT, limit, out);
    case LV_CODEC_DEFLATE:
        return from_deflate(input, limit, out);
    case LV_CODEC_ZSTD:
        return from_zstd(input, limit, out);
    case LV_CODEC_LZ4:
        return from_lz4(input, limit, out);
    }
    return DAMAGED;
}

bool lv_decompress(lv_codec codec, lv_str input, size_t limit, lv_buf *out, lv_error *err)
{
    static const char *const names[] = {"snappy", "gzip", "deflate", "zstd", "lz4"};
    limit = LV_MIN(limit, (size_t)INT_MAX - 1);
    outcome result = decode(codec, input, limit, out);
    if (result == TOO_LARGE)
        return lv_fail(err, LV_REFUSED, "%s data expands to more than %zu bytes", names[codec], limit);
    if (result == TOO_DENSE)
        return lv_fail(err, LV_REFUSED, "%s data expands far more than real metadata does", names[codec]);
    return result == DECODED || lv_fail(err, LV_REFUSED, "%s data is damaged or cut short", names[codec]);
}

static size_t to_deflate(lv_str input, bool as_gzip, lv_buf *out)
{
    struct libdeflate_compressor *compressor = lv_allocated(libdeflate_alloc_compressor(FASTEST_DEFLATE));
    size_t room = libdeflate_gzip_compress_bound(compressor, input.size);
    char *end = lv_buf_reserve(out, room);
    size_t size = as_gzip ? libdeflate_gzip_compress(compressor, input.data, input.size, end, room)
                          : libdeflate_deflate_compress(compressor, input.data, input.size, end, room);
    assert(size > 0);
    libdeflate_free_compressor(compressor);
    return size;
}

void lv_compress(lv_codec codec, lv_str input, lv_buf *out)
{
    assert(codec != LV_CODEC_LZ4 && input.size <= INT_MAX);
    size_t size;
    if (codec == LV_CODEC_SNAPPY) {
        size = snappy_max_compressed_length(input.size);
        snappy_compress(input.data, input.size, lv_buf_reserve(out, size), &size);
    } else if (codec == LV_CODEC_ZSTD) {
        size = ZSTD_compressBound(input.size);
        size = ZSTD_compress(lv_buf_reserve(out, size), size, input.data, input.size, ZSTD_CLEVEL_DEFAULT);
        if (ZSTD_isError(size))
            lv_out_of_memory();
    } else {
        size = to_deflate(input, codec == LV_CODEC_GZIP, out);
    }
    out->size += size;
}
