#include "core/table/object.h"

enum {
    KIND_MASK = 0x07,
    HAS_DELETION = 0x08,
    HAS_CLASS = 0x10,
    HAS_THAW = 0x20,
    HAS_VERSION = 0x40,
    HAS_LINK = 0x80,
};

_Static_assert(LV_OBJECT_KIND_COUNT == KIND_MASK + 1, "every value of those bits is a kind");

static void add_text(lv_buf *out, lv_str text)
{
    lv_buf_add_varint(out, text.size);
    lv_buf_add(out, text);
}

LV_ALWAYS_INLINE bool take_text(lv_str *packed, lv_str *text)
{
    uint64_t size;
    return lv_str_take_varint(packed, &size) && lv_str_take_bytes(packed, size, text);
}

void lv_object_pack(lv_buf *out, const lv_object *object)
{
    unsigned flags = object->kind | (object->storage_class.size ? HAS_CLASS : 0) |
                     (object->thaw ? HAS_THAW : 0) | (object->version.size ? HAS_VERSION : 0) |
                     (object->link_target.size ? HAS_LINK : 0) | (object->deleted_ms ? HAS_DELETION : 0);
    lv_buf_add_byte(out, (char)flags);
    add_text(out, object->path);
    lv_buf_add_varint(out, object->size > 0 ? (uint64_t)object->size : 0);
    lv_buf_add_zigzag(out, object->modified_ms);
    if (flags & HAS_CLASS)
        add_text(out, object->storage_class);
    if (flags & HAS_THAW) {
        lv_buf_add_varint(out, object->thaw);
        lv_buf_add_zigzag(out, object->thawed_until_ms);
    }
    if (flags & HAS_VERSION)
        add_text(out, object->version);
    if (flags & HAS_LINK)
        add_text(out, object->link_target);
    if (flags & HAS_DELETION)
        lv_buf_add_zigzag(out, object->deleted_ms);
}

bool lv_object_unpack(lv_str *packed, lv_object *object)
{
    if (packed->size == 0)
        return false;
    unsigned flags = (uint8_t)packed->data[0];
    lv_str rest = lv_str_from(*packed, 1);
    uint64_t size, thaw = LV_THAW_NONE;
    *object = (lv_object){.kind = flags & KIND_MASK};
    if (!take_text(&rest, &object->path) || !lv_str_take_varint(&rest, &size) || size > INT64_MAX ||
        !lv_str_take_zigzag(&rest, &object->modified_ms))
        return false;
    if ((flags & HAS_CLASS) && !take_text(&rest, &object->storage_class))
        return false;
    if ((flags & HAS_THAW) && (!lv_str_take_varint(&rest, &thaw) || thaw > LV_THAW_DONE ||
                               !lv_str_take_zigzag(&rest, &object->thawed_until_ms)))
        return false;
    if (((flags & HAS_VERSION) && !take_text(&rest, &object->version)) ||
        ((flags & HAS_LINK) && !take_text(&rest, &object->link_target)))
        return false;
    if ((flags & HAS_DELETION) && !lv_str_take_zigzag(&rest, &object->deleted_ms))
        return false;
    object->size = (int64_t)size;
    object->thaw = (lv_thaw_state)thaw;
    *packed = rest;
    return true;
}

size_t lv_objects_count(lv_str packed)
{
    size_t count = 0;
    for (lv_object object; lv_object_unpack(&packed, &object);)
        count++;
    return packed.size ? LV_NOWHERE : count;
}
