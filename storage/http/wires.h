/* Reads in bulk. A curl transfer costs several times what sending and parsing a small read does, so here
 * curl only connects, TLS included, and plain frames travel over its connection. Whatever else happens, the
 * call is handed back to be made again by a transfer. Private to the engine. */
#pragma once

#include "storage/http/lane.h"

typedef struct lv_wires lv_wires;

/* The call has its whole reply, or else none. It must not start or cancel any call on a wire. */
typedef void (*lv_wire_end)(lv_lane *lane, lv_http_call *call, bool answered);

/* NULL if there is no descriptor for them. They connect on `lane`. */
lv_wires *lv_wires_new(lv_lane *lane, const lv_transfer_settings *settings, lv_wire_end end);
/* Cancel their calls first. */
void lv_wires_destroy(lv_wires **pointer);

/* False if the call is not one for a wire. Otherwise it sets call->wire, until the call's end. */
LV_MUST_USE bool lv_wires_start(lv_wires *wires, lv_http_call *call);
void lv_wire_cancel(struct lv_wire *wire);
/* For a wire's transfer that has ended on the lane. */
void lv_wire_connected(struct lv_wire *wire);

/* Run them when this can be read, or the time has come. */
int lv_wires_fd(const lv_wires *wires);
int64_t lv_wires_due_ms(const lv_wires *wires);
void lv_wires_run(lv_wires *wires);
