#include "storage/http/wires.h"

#include "core/base/time.h"
#include "storage/http/frame.h"
#include "storage/system.h"

#include <sys/epoll.h>
#include <unistd.h>

enum {
    EVENTS_PER_ROUND = 256,
    PIECE_BYTES = 32 << 10,
    /* A call that is handed back is sent twice, so wires are given up where that is common. */
    SETBACKS_ALLOWED = 16,
    ANSWERS_PER_SETBACK = 100,
};

typedef struct lv_wire {
    lv_wires *wires;
    size_t index; /* in `all` */
    lv_transfer *transfer;
    CURLSH *cache; /* its own, since curl searches the cache at every send and receive */
    curl_socket_t socket;
    int64_t last_used_ms;

    lv_http_call *call; /* NULL while it is idle */
    lv_buf message;     /* the request until it is sent, and then the reply's head so far */
    bool has_head, is_last;
    size_t body_size;
} lv_wire;

struct lv_wires {
    lv_lane *lane;
    const lv_transfer_settings *settings;
    lv_wire_end end;
    int epoll;
    lv_buf origin; /* of them all */
    LV_ARRAY(lv_wire *) all;
    LV_ARRAY(lv_wire *) idle;
    int64_t answers, setbacks, next_check_ms;
    lv_buf request;
    char piece[PIECE_BYTES];
};

lv_wires *lv_wires_new(lv_lane *lane, const lv_transfer_settings *settings, lv_wire_end end)
{
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0)
        return NULL;
    lv_wires *wires = LV_NEW(lv_wires);
    *wires = (lv_wires){.lane = lane, .settings = settings, .end = end, .epoll = epoll};
    return wires;
}

void lv_wire_cancel(lv_wire *wire)
{
    lv_wires *wires = wire->wires;
    for (size_t i = wires->idle.count; !wire->call && i-- > 0;) {
        if (wires->idle.items[i] == wire) {
            wires->idle.items[i] = wires->idle.items[--wires->idle.count];
            break;
        }
    }
    lv_wire *moved = wires->all.items[wire->index] = wires->all.items[--wires->all.count];
    moved->index = wire->index;
    if (wire->call)
        wire->call->wire = NULL;
    if (wire->socket != CURL_SOCKET_BAD)
        epoll_ctl(wires->epoll, EPOLL_CTL_DEL, wire->socket, NULL);
    lv_lane_remove(wires->lane, wire->transfer);
    lv_transfer_destroy(wire->transfer);
    lv_curl.share_cleanup(wire->cache);
    lv_buf_release(&wire->message);
    free(wire);
}

static void close_idle(lv_wires *wires)
{
    while (wires->idle.count)
        lv_wire_cancel(wires->idle.items[wires->idle.count - 1]);
}

void lv_wires_destroy(lv_wires **pointer)
{
    lv_wires *wires = *pointer;
    if (!wires)
        return;
    close_idle(wires);
    close(wires->epoll);
    free((void *)wires->all.items);
    free((void *)wires->idle.items);
    lv_buf_release(&wires->origin);
    lv_buf_release(&wires->request);
    free(wires);
    *pointer = NULL;
}

static void hand_back(lv_wire *wire)
{
    lv_wires *wires = wire->wires;
    lv_http_call *call = wire->call;
    lv_wire_cancel(wire);
    wires->setbacks++;
    wires->end(wires->lane, call, false);
}

/* A request fits the empty buffer of a socket. */
static bool send_request(lv_wire *wire, lv_str request)
{
    size_t sent = 0;
    wire->message.size = 0;
    wire->has_head = false;
    wire->last_used_ms = lv_monotonic_ms();
    wire->call->sent = true;
    wire->call->sent_wall_ms = lv_wall_ms();
    return lv_curl.easy_send(wire->transfer->curl, request.data, request.size, &sent) == CURLE_OK &&
           sent == request.size;
}

static void open_wire(lv_wires *wires, lv_http_call *call)
{
    lv_wire *wire = call->wire = LV_NEW(lv_wire);
    *wire = (lv_wire){.wires = wires,
                      .index = wires->all.count,
                      .transfer = lv_transfer_new(wires->settings),
                      .cache = lv_allocated(lv_curl.share_init()),
                      .socket = CURL_SOCKET_BAD,
                      .call = call};
    LV_PUSH(wires->all, wire);
    lv_buf_set(&wire->message, lv_buf_str(&wires->request));
    wire->transfer->wire = wire;
    lv_transfer_begin(wire->transfer, call, wires->settings);
    lv_curl.share_setopt(wire->cache, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    lv_curl.easy_setopt(wire->transfer->curl, CURLOPT_SHARE, wire->cache);
    lv_curl.easy_setopt(wire->transfer->curl, CURLOPT_CONNECT_ONLY, 1L);
    lv_lane_add(wires->lane, wire->transfer);
}

void lv_wire_connected(lv_wire *wire)
{
    wire->transfer->call = NULL;
    if (wire->call->error.code == LV_OK)
        lv_curl.easy_getinfo(wire->transfer->curl, CURLINFO_ACTIVESOCKET, &wire->socket);
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = wire};
    if (wire->socket == CURL_SOCKET_BAD ||
        epoll_ctl(wire->wires->epoll, EPOLL_CTL_ADD, wire->socket, &event) != 0 ||
        !send_request(wire, lv_buf_str(&wire->message)))
        hand_back(wire);
}

static bool is_stale(const lv_wire *wire, int64_t now_ms)
{
    int64_t seconds = wire->call ? wire->wires->settings->stall_seconds : LV_IDLE_CONNECTION_SECONDS;
    return wire->socket != CURL_SOCKET_BAD && now_ms - wire->last_used_ms > seconds * LV_SECOND;
}

static bool turn_to(lv_wires *wires, lv_str origin)
{
    if (lv_str_equal(origin, lv_buf_str(&wires->origin)))
        return true;
    if (wires->idle.count < wires->all.count)
        return false;
    close_idle(wires);
    lv_buf_set(&wires->origin, origin);
    return true;
}

static bool suits(lv_wires *wires, const lv_http_call *call)
{
    const lv_http_options *options = &call->options;
    wires->request.size = 0;
    return wires->setbacks <= SETBACKS_ALLOWED + wires->answers / ANSWERS_PER_SETBACK && !call->streams &&
           !options->once && !options->send_before_ms && !options->total_ms &&
           lv_frame_add_request(&wires->request, &call->request) &&
           turn_to(wires, lv_url_split(lv_buf_str(&call->request.url)).origin);
}

bool lv_wires_start(lv_wires *wires, lv_http_call *call)
{
    if (!suits(wires, call))
        return false;
    while (wires->idle.count) {
        lv_wire *wire = wires->idle.items[--wires->idle.count];
        bool is_fresh = !is_stale(wire, lv_monotonic_ms());
        wire->call = call;
        call->wire = wire;
        if (is_fresh && send_request(wire, lv_buf_str(&wires->request)))
            return true;
        lv_wire_cancel(wire);
    }
    open_wire(wires, call);
    return true;
}

/* Leaves in *bytes those of the body. */
static bool take_head(lv_wire *wire, lv_str *bytes)
{
    lv_http_call *call = wire->call;
    size_t earlier = wire->message.size;
    if (earlier)
        lv_buf_add(&wire->message, *bytes);
    lv_frame frame;
    lv_framing framing = lv_frame_read(earlier ? lv_buf_str(&wire->message) : *bytes, &frame);
    if (framing == LV_FRAME_INCOMPLETE && !earlier)
        lv_buf_add(&wire->message, *bytes);
    if (framing != LV_FRAME_PLAIN) {
        bytes->size = 0;
        return framing == LV_FRAME_INCOMPLETE;
    }
    call->reply.status = frame.status;
    if ((uint64_t)frame.body_size > LV_MIN(lv_call_body_limit(call), LV_USUAL_REPLY_LIMIT))
        return false;
    wire->has_head = true;
    wire->is_last = frame.is_last;
    wire->body_size = (size_t)frame.body_size;
    lv_buf_set(&call->reply.headers, frame.headers);
    lv_buf_reserve(&call->reply.body, wire->body_size);
    *bytes = lv_str_from(*bytes, frame.head_size - earlier);
    return true;
}

static void deliver(lv_wire *wire)
{
    lv_wires *wires = wire->wires;
    lv_http_call *call = wire->call;
    wire->call = NULL;
    call->wire = NULL;
    LV_PUSH(wires->idle, wire);
    if (wire->is_last)
        lv_wire_cancel(wire);
    wires->answers++;
    wires->end(wires->lane, call, true);
}

/* Reads until nothing more has come, since the socket does not show what TLS holds back. */
static void receive(lv_wire *wire, int64_t now_ms)
{
    lv_buf *body = &wire->call->reply.body;
    wire->last_used_ms = now_ms;
    while (!wire->has_head || body->size < wire->body_size) {
        lv_str bytes = {wire->wires->piece, 0};
        CURLcode result =
            lv_curl.easy_recv(wire->transfer->curl, wire->wires->piece, PIECE_BYTES, &bytes.size);
        if (result == CURLE_AGAIN)
            return;
        if (result != CURLE_OK || bytes.size == 0 || (!wire->has_head && !take_head(wire, &bytes)) ||
            (wire->has_head && bytes.size > wire->body_size - body->size)) {
            hand_back(wire);
            return;
        }
        lv_buf_add(body, bytes);
    }
    deliver(wire);
}

int lv_wires_fd(const lv_wires *wires)
{
    return wires->epoll;
}

int64_t lv_wires_due_ms(const lv_wires *wires)
{
    return wires->all.count ? wires->next_check_ms : LV_LANE_NEVER;
}

static void drop_stale(lv_wires *wires, int64_t now_ms)
{
    wires->next_check_ms = now_ms + LV_SECOND;
    for (size_t i = wires->all.count; i-- > 0;)
        if (is_stale(wires->all.items[i], now_ms))
            (wires->all.items[i]->call ? hand_back : lv_wire_cancel)(wires->all.items[i]);
}

void lv_wires_run(lv_wires *wires)
{
    struct epoll_event events[EVENTS_PER_ROUND];
    int count = epoll_wait(wires->epoll, events, EVENTS_PER_ROUND, 0);
    int64_t now_ms = lv_monotonic_ms();
    for (int i = 0; i < count; i++) {
        lv_wire *wire = events[i].data.ptr;
        if (wire->call)
            receive(wire, now_ms);
        else
            lv_wire_cancel(wire); /* closed by the server, or out of step with it */
    }
    /* After a full round, a wire may only look stalled because its turn has not come. */
    if (count < EVENTS_PER_ROUND && now_ms >= wires->next_check_ms)
        drop_stale(wires, now_ms);
}
