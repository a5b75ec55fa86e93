/* A worker inside the coordinator, for runs on a disk that end before a process could start. It takes the
 * same messages as any other, and makes the same checks. It belongs to one thread. */
#pragma once

#include "proto/message.h"

typedef struct lv_embedded_worker lv_embedded_worker;

/* Its first message is a HELLO. It sends no pings, so retire it within LV_SILENCE_MS. */
lv_embedded_worker *lv_embedded_worker_new(void);
void lv_embedded_worker_destroy(lv_embedded_worker **worker);

void lv_embedded_worker_deliver(lv_embedded_worker *worker, const lv_message *message);
/* Takes its next message, which is valid until the next call of this function. */
LV_MUST_USE bool lv_embedded_worker_speak(lv_embedded_worker *worker, lv_message *message);
/* Blocks for one request. False if it has nothing to do or to say. */
bool lv_embedded_worker_step(lv_embedded_worker *worker);
/* It asks for no more tasks, and says GOODBYE after those that it has. */
void lv_embedded_worker_retire(lv_embedded_worker *worker);
