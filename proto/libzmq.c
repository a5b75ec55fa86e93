#include "proto/libzmq.h"

static lv_zmq_functions loaded;
static lv_library library = LV_LIBRARY("libzmq.so.5", LV_ZMQ_FUNCTIONS, loaded);

const lv_zmq_functions *lv_zmq(void)
{
    lv_library_load(&library);
    return &loaded;
}
