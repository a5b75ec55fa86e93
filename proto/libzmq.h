/* The functions of libzmq that this folder calls. */
#pragma once

#include "core/base/library.h"

#include <zmq.h>

// clang-format off
#define LV_ZMQ_FUNCTIONS(F) \
    F(zmq_, bind) F(zmq_, close) F(zmq_, connect) F(zmq_, ctx_new) F(zmq_, ctx_term) \
    F(zmq_, curve_keypair) F(zmq_, curve_public) F(zmq_, getsockopt) F(zmq_, msg_close) \
    F(zmq_, msg_data) F(zmq_, msg_gets) F(zmq_, msg_init) F(zmq_, msg_more) F(zmq_, msg_recv) \
    F(zmq_, msg_size) F(zmq_, poll) F(zmq_, recv) F(zmq_, send) F(zmq_, setsockopt) F(zmq_, socket) \
    F(zmq_, socket_monitor) F(zmq_, strerror) F(zmq_, z85_decode)
// clang-format on

typedef struct lv_zmq_functions {
    LV_ZMQ_FUNCTIONS(LV_FUNCTION_POINTER)
} lv_zmq_functions;

/* The first call loads the library. Later ones leave errno alone. */
const lv_zmq_functions *lv_zmq(void);
