#include "core/codec/parquet/writer.h"

#include "core/codec/parquet/shred.h"
#include "core/codec/parquet/writer_state.h"

enum { GROUP_BYTES = 8 << 20 };

lv_parquet_writer *lv_parquet_writer_new(const lv_parquet_shape *fields)
{
    lv_parquet_writer *writer = LV_NEW(lv_parquet_writer);
    writer->schema = lv_pq_schema_of_shapes(fields, &writer->arena);
    writer->column_count = writer->schema.root->leaf_count;
    writer->encoders = lv_arena_alloc(&writer->arena, writer->column_count, sizeof *writer->encoders);
    for (size_t i = 0; i < writer->column_count; i++)
        writer->encoders[i] = (lv_pq_encoder){.leaf = writer->schema.leaves[i], .room = &writer->room};
    lv_buf_add(&writer->file, LV_STR(LV_PQ_MAGIC));
    return writer;
}

void lv_parquet_writer_destroy(lv_parquet_writer **writer)
{
    if (!*writer)
        return;
    for (size_t i = 0; i < (*writer)->column_count; i++)
        lv_pq_encoder_release(&(*writer)->encoders[i]);
    lv_arena_release(&(*writer)->arena);
    lv_buf_release(&(*writer)->room.plain);
    lv_buf_release(&(*writer)->room.stored);
    lv_buf_release(&(*writer)->file);
    lv_buf_release(&(*writer)->groups);
    free(*writer);
    *writer = NULL;
}

void lv_parquet_writer_stream(lv_parquet_writer *writer, lv_parquet_output output, void *context)
{
    writer->output = output;
    writer->output_context = context;
}

/* `below` counts the names that follow this node's. */
static void put_path(lv_thrift_writer *out, const lv_pq_node *node, size_t below)
{
    if (!node->parent) {
        lv_thrift_put_list(out, 3, LV_THRIFT_BINARY, below);
        return;
    }
    put_path(out, node->parent, below + 1);
    lv_thrift_put_binary(out, 0, node->name);
}

static void put_chunk(lv_thrift_writer *out, const lv_pq_encoder *column, size_t offset)
{
    lv_thrift_begin(out, 0);
    lv_thrift_put_i64(out, 2, 0); /* obsolete, but required */
    lv_thrift_begin(out, 3);
    lv_thrift_put_i32(out, 1, column->leaf->type);
    lv_thrift_put_list(out, 2, LV_THRIFT_I32, 2);
    lv_thrift_put_i32(out, 0, LV_PQ_PLAIN);
    lv_thrift_put_i32(out, 0, LV_PQ_RLE);
    put_path(out, column->leaf, 0);
    lv_thrift_put_i32(out, 4, LV_PQ_SNAPPY);
    lv_thrift_put_i64(out, 5, column->entries);
    lv_thrift_put_i64(out, 6, column->plain_size);
    lv_thrift_put_i64(out, 7, (int64_t)column->pages.size);
    lv_thrift_put_i64(out, 9, (int64_t)offset);
    lv_thrift_end(out);
    lv_thrift_end(out);
}

static void stream(lv_parquet_writer *writer, lv_buf *bytes)
{
    writer->output(writer->output_context, lv_buf_str(bytes));
    writer->streamed += bytes->size;
    bytes->size = 0;
}

static void end_group(lv_parquet_writer *writer, bool is_streamed)
{
    if (is_streamed)
        stream(writer, &writer->file);
    lv_thrift_writer out = {.out = &writer->groups};
    int64_t plain_size = 0;
    lv_thrift_begin(&out, 0);
    lv_thrift_put_list(&out, 1, LV_THRIFT_STRUCT, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++) {
        lv_pq_encoder *column = &writer->encoders[i];
        lv_pq_encoder_end_page(column);
        put_chunk(&out, column, writer->streamed + writer->file.size);
        if (is_streamed)
            stream(writer, &column->pages);
        else
            lv_buf_add(&writer->file, lv_buf_str(&column->pages));
        plain_size += column->plain_size;
        lv_buf_release(&column->pages);
        column->entries = column->plain_size = 0;
    }
    lv_thrift_put_i64(&out, 2, plain_size);
    lv_thrift_put_i64(&out, 3, writer->group_rows);
    lv_thrift_end(&out);
    writer->group_count++;
    writer->group_rows = 0;
}

void lv_pq_writer_end_rows(lv_parquet_writer *writer, size_t count)
{
    writer->rows += (int64_t)count;
    writer->group_rows += (int64_t)count;
    size_t group_bytes = 0;
    for (size_t i = 0; i < writer->column_count; i++) {
        lv_pq_encoder_end_full_page(&writer->encoders[i]);
        group_bytes += writer->encoders[i].pages.size;
    }
    if (group_bytes >= GROUP_BYTES)
        end_group(writer, writer->output != NULL);
}

bool lv_parquet_write_row(lv_parquet_writer *writer, lv_str name, cJSON *value, lv_error *err)
{
    if (!lv_pq_shred_row(&writer->schema, writer->encoders, name, value, err))
        return false;
    lv_pq_writer_end_rows(writer, 1);
    return true;
}

/* Both the old annotation and the new, which has no parameters for these three. */
static void put_annotation(lv_thrift_writer *out, int converted, int logical)
{
    lv_thrift_put_i32(out, 6, converted);
    lv_thrift_begin(out, 10);
    lv_thrift_begin(out, logical);
    lv_thrift_end(out);
    lv_thrift_end(out);
}

static void put_nodes(lv_thrift_writer *out, const lv_pq_node *node)
{
    lv_thrift_begin(out, 0);
    if (node->type != LV_PQ_GROUP)
        lv_thrift_put_i32(out, 1, node->type);
    if (node->parent)
        lv_thrift_put_i32(out, 3, node->repetition);
    lv_thrift_put_binary(out, 4, node->name);
    if (node->type == LV_PQ_GROUP)
        lv_thrift_put_i32(out, 5, (int64_t)node->child_count);
    if (node->type == LV_PQ_BYTE_ARRAY)
        put_annotation(out, LV_PQ_CONVERTED_UTF8, LV_PQ_LOGICAL_STRING);
    else if (node->meaning == LV_PQ_MAP)
        put_annotation(out, LV_PQ_CONVERTED_MAP, LV_PQ_LOGICAL_MAP);
    else if (node->meaning == LV_PQ_LIST)
        put_annotation(out, LV_PQ_CONVERTED_LIST, LV_PQ_LOGICAL_LIST);
    lv_thrift_end(out);
    for (const lv_pq_node *child = node->first_child; child; child = child->next_sibling)
        put_nodes(out, child);
}

static size_t count_nodes(const lv_pq_node *node)
{
    size_t count = 1;
    for (const lv_pq_node *child = node->first_child; child; child = child->next_sibling)
        count += count_nodes(child);
    return count;
}

lv_str lv_parquet_writer_finish(lv_parquet_writer *writer)
{
    if (writer->group_rows > 0)
        end_group(writer, false);
    size_t start = writer->file.size;
    lv_thrift_writer out = {.out = &writer->file};
    lv_thrift_begin(&out, 0);
    lv_thrift_put_i32(&out, 1, 1);
    lv_thrift_put_list(&out, 2, LV_THRIFT_STRUCT, count_nodes(writer->schema.root));
    put_nodes(&out, writer->schema.root);
    lv_thrift_put_i64(&out, 3, writer->rows);
    lv_thrift_put_list(&out, 4, LV_THRIFT_STRUCT, writer->group_count);
    lv_buf_add(&writer->file, lv_buf_str(&writer->groups));
    lv_thrift_put_binary(&out, 6, LV_STR("lakevac version " LAKEVAC_VERSION " (build none)"));
    lv_thrift_end(&out);
    lv_pq_add_little_endian(&writer->file, writer->file.size - start, 4);
    lv_buf_add(&writer->file, LV_STR(LV_PQ_MAGIC));
    return lv_buf_str(&writer->file);
}
