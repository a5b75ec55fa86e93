/* Many HTTP calls in flight on one thread, over kept-alive connections. Calls beyond what the limit on
 * open files allows wait their turn. Redirects are never followed. */
#pragma once

#include "core/base/error.h"
#include "storage/http/message.h"
#include "storage/retry/patience.h"

typedef struct lv_http lv_http;
typedef struct lv_http_call lv_http_call;

typedef struct lv_http_options {
    bool once;              /* not safe to repeat: never sent a second time unless it was clearly refused */
    bool direct;            /* through no proxy, as for a metadata service */
    size_t reply_limit;     /* bytes of body; 0 is 256 MiB */
    int connect_ms;         /* 0 is 4 seconds */
    int total_ms;           /* 0 is no limit */
    int patience;           /* multiplies how long the reply may stall; 0 is 1 */
    bool drips;             /* the server sends a space now and then while it works, so any speed will do */
    int64_t send_before_ms; /* as in lv_request */

    /* For lv_http_exchange. */
    bool expected; /* a setting announces the server, which may be slow to start */
    bool optional; /* as in lv_setback */
    /* What an attempt amounts to, for a service whose status does not tell. May be NULL. */
    lv_code (*classify)(const lv_http_call *call);
} lv_http_options;

/* A call that is harmless to repeat may wait for a connection, and is begun again if its reply is very late.
 */
typedef enum lv_http_kind {
    LV_HTTP_OTHER,
    LV_HTTP_OBJECT_READ,
    LV_HTTP_LISTING_READ,
    LV_HTTP_KINDS,
} lv_http_kind;

/* The engine calls these while it polls. They may start and cancel other calls, and must not block. */
typedef struct lv_http_handler {
    /* Fills in the request just before it goes out, so that its signature is fresh. To hold it back,
     * returns false, having started the call again or ended it. May be NULL. */
    bool (*prepare)(lv_http_call *call);
    /* With `streams`, takes the body of a successful reply piece by piece. To abandon the reply, sets the
     * call's error and returns false. It must leave the engine alone. */
    bool (*consume)(lv_http_call *call, lv_str bytes);
    /* The call is the owner's again, to free or to start anew. */
    void (*finish)(lv_http_call *call);
} lv_http_handler;

struct lv_http_call {
    /* Set by the owner. */
    const lv_http_handler *handler;
    lv_http_request request;
    lv_http_options options;
    lv_http_kind kind;
    bool streams;

    /* Set by the engine. */
    lv_http_reply reply;
    lv_error error;            /* LV_OK if a whole reply came, whatever its status; it never quotes the URL */
    bool sent;                 /* the server may have seen the request */
    bool cut_short;            /* for lack of patience, so it is not to be tried again */
    int64_t began_ms, sent_ms; /* by the monotonic clock */
    int64_t sent_wall_ms;      /* by the local clock */

    /* The engine's own. */
    struct lv_http_list *list;
    lv_http_call *previous, *next;
    struct lv_transfer *transfer;
    int64_t due_ms;
    int repeats;
};

static inline lv_str lv_http_call_server(const lv_http_call *call)
{
    return lv_url_split(lv_buf_str(&call->request.url)).host;
}

/* The patience, which may be NULL, must outlive it. */
LV_NEVER_NULL lv_http *lv_http_new(lv_patience *patience);
/* Finish or cancel its calls first. */
void lv_http_destroy(lv_http **pointer);

lv_patience *lv_http_patience(const lv_http *http);

/* The call must stay where it is until it has finished or been cancelled. */
void lv_http_start(lv_http *http, lv_http_call *call, int64_t delay_ms);
/* Its handler hears no more of it. A call that is not under way is fine. */
void lv_http_cancel(lv_http *http, lv_http_call *call);
/* Moves calls on until one has finished, `fd` (unless it is -1) can be read, or the time has passed.
 * True if `fd` can be read. */
bool lv_http_poll(lv_http *http, int fd, int timeout_ms);

/* The only two that another thread may call. Blocking helpers give up once the engine is interrupted. */
void lv_http_interrupt(lv_http *http);
bool lv_http_interrupted(lv_http *http);
