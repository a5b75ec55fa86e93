#include "core/history.h"

void lv_description_release(lv_description *description)
{
    json_object_put(description->schema);
    json_object_put(description->partitioning);
    json_object_put(description->protocol);
    json_object_put(description->properties);
    json_object_put(description->details);
    *description = (lv_description){0};
}
