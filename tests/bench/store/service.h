/* S3's calls on one bucket, with the model's quota and faults. It checks no signatures.
 * GET /_bench/presence and GET /_bench/counts tell the benchmark what became of the table. */
#pragma once

#include "bucket.h"
#include "http.h"

typedef enum sim_call { SIM_LIST, SIM_BATCH, SIM_GET, SIM_HEAD, SIM_PUT, SIM_DELETE, SIM_CALLS } sim_call;

typedef struct sim_service {
    sim_bucket bucket;
    double delete_rate; /* keys a second, with a second's worth in hand; 0 is no quota */
    double fault_rate;  /* the share of requests that fail */
    double allowance;
    int64_t allowed_at_ms;
    unsigned short random[3];
    int64_t calls[SIM_CALLS], throttled, faults;
} sim_service;

/* Carries the request out. A reply with status 0 asks for the connection to be cut instead. */
sim_call sim_serve(sim_service *service, const sim_request *request, sim_reply *reply);
