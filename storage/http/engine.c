#include "storage/http/engine.h"

#include "storage/http/wires.h"
#include "storage/system.h"

#include <assert.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 1024,
    FEWEST_CONNECTIONS = 4,
    OTHER_DESCRIPTORS = 64,
    /* A connection takes two more descriptors while its host's name is being resolved. */
    DESCRIPTORS_PER_CONNECTION = 3,
    CALLS_BEFORE_WIRES = 16,
};

struct lv_http_list {
    lv_http_call *first, *last;
    size_t count;
};

struct lv_http {
    lv_lane lane;
    size_t limit;
    lv_transfer_settings settings;
    struct lv_http_list delayed; /* by due time */
    struct lv_http_list ready, active;
    struct lv_http_list wired, answered;
    lv_wires *wires; /* NULL until the engine is busy */
    LV_ARRAY(lv_transfer *) idle;
    bool some_finished;
    atomic_bool interrupted;
};

static void insert_after(struct lv_http_list *list, lv_http_call *previous, lv_http_call *call)
{
    lv_http_call **link = previous ? &previous->next : &list->first;
    call->list = list;
    call->previous = previous;
    call->next = *link;
    *(call->next ? &call->next->previous : &list->last) = call;
    *link = call;
    list->count++;
}

static void take_out(struct lv_http_list *list, lv_http_call *call)
{
    *(call->previous ? &call->previous->next : &list->first) = call->next;
    *(call->next ? &call->next->previous : &list->last) = call->previous;
    list->count--;
    call->list = NULL;
}

static size_t connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t spare = files.rlim_cur > OTHER_DESCRIPTORS ? files.rlim_cur - OTHER_DESCRIPTORS : 0;
    return LV_MAX(LV_MIN(spare / DESCRIPTORS_PER_CONNECTION, MOST_CONNECTIONS), FEWEST_CONNECTIONS);
}

void lv_http_destroy(lv_http **pointer)
{
    lv_http *http = *pointer;
    if (!http)
        return;
    assert(!http->delayed.count && !http->ready.count && !http->active.count && !http->wired.count &&
           !http->answered.count);
    lv_wires_destroy(&http->wires);
    for (size_t i = 0; i < http->idle.count; i++)
        lv_transfer_destroy(http->idle.items[i]);
    free(http->idle.items);
    lv_lane_close(&http->lane);
    free(http);
    *pointer = NULL;
}

static void forget_outcome(lv_http_call *call)
{
    call->reply.status = 0;
    call->reply.headers.size = call->reply.body.size = 0;
    call->error.code = LV_OK;
    call->sent = false;
}

void lv_http_start(lv_http *http, lv_http_call *call, int64_t delay_ms)
{
    assert(!call->list);
    forget_outcome(call);
    if (delay_ms <= 0) {
        insert_after(&http->ready, http->ready.last, call);
        return;
    }
    call->due_ms = lv_monotonic_ms() + delay_ms;
    lv_http_call *previous = http->delayed.last;
    while (previous && previous->due_ms > call->due_ms)
        previous = previous->previous;
    insert_after(&http->delayed, previous, call);
}

void lv_http_cancel(lv_http *http, lv_http_call *call)
{
    if (call->list)
        take_out(call->list, call);
    if (call->wire)
        lv_wire_cancel(call->wire);
    if (call->transfer) {
        lv_lane_remove(&http->lane, call->transfer);
        LV_PUSH(http->idle, call->transfer);
        call->transfer = NULL;
    }
}

static void finish(lv_http *http, lv_http_call *call)
{
    lv_http_cancel(http, call);
    http->some_finished = true;
    call->handler->finish(call);
}

static void end_transfer(lv_lane *lane, lv_transfer *transfer)
{
    if (transfer->wire)
        lv_wire_connected(transfer->wire);
    else
        finish((lv_http *)lane, transfer->call);
}

/* A request whose lease ends while its body is going out is cut off, so that the store discards it. */
static void drop_overdue_uploads(lv_lane *lane)
{
    lv_http *http = (lv_http *)lane;
    int64_t now_ms = lv_monotonic_ms();
    for (lv_http_call *call = http->active.first; call;) {
        if (lv_transfer_overdue(call->transfer, now_ms)) {
            finish(http, call);
            call = http->active.first;
        } else {
            call = call->next;
        }
    }
}

lv_http *lv_http_new(void)
{
    static const lv_lane_hooks hooks = {drop_overdue_uploads, end_transfer};
    lv_curl_start();
    lv_http *http = LV_NEW(lv_http);
    http->limit = connection_limit();
    http->settings = lv_transfer_settings_read();
    if (!lv_lane_open(&http->lane, &hooks, http->limit)) {
        perror("error: cannot watch network connections");
        _exit(LV_FAILED);
    }
    return http;
}

static void start_transfer(lv_http *http, lv_http_call *call)
{
    call->transfer =
        http->idle.count ? http->idle.items[--http->idle.count] : lv_transfer_new(&http->settings);
    lv_transfer_begin(call->transfer, call, &http->settings);
    insert_after(&http->active, http->active.last, call);
    lv_lane_add(&http->lane, call->transfer);
}

static void leave_wire(lv_lane *lane, lv_http_call *call, bool answered)
{
    lv_http *http = (lv_http *)lane;
    take_out(&http->wired, call);
    if (answered) {
        insert_after(&http->answered, http->answered.last, call);
    } else {
        forget_outcome(call);
        start_transfer(http, call);
    }
}

/* Wires keep idle connections beside curl's, so there are none where descriptors are scarce. */
static bool start_on_wire(lv_http *http, lv_http_call *call)
{
    if (http->active.count + http->wired.count < CALLS_BEFORE_WIRES || http->settings.may_use_proxy ||
        http->limit < MOST_CONNECTIONS)
        return false;
    if (!http->wires)
        http->wires = lv_wires_new(&http->lane, &http->settings, leave_wire);
    return http->wires && lv_wires_start(http->wires, call);
}

static void launch(lv_http *http, lv_http_call *call)
{
    if (call->handler->prepare && !call->handler->prepare(call))
        http->some_finished = true;
    else if (start_on_wire(http, call))
        insert_after(&http->wired, http->wired.last, call);
    else
        start_transfer(http, call);
}

static bool can_launch(const lv_http *http)
{
    return http->ready.count && http->active.count + http->wired.count < http->limit;
}

static void launch_due_calls(lv_http *http)
{
    int64_t now_ms = lv_monotonic_ms();
    for (lv_http_call *call; (call = http->delayed.first) && call->due_ms <= now_ms;) {
        take_out(&http->delayed, call);
        insert_after(&http->ready, http->ready.last, call);
    }
    while (can_launch(http)) {
        lv_http_call *call = http->ready.first;
        take_out(&http->ready, call);
        launch(http, call);
    }
}

static int64_t wires_due_ms(const lv_http *http)
{
    return http->wires ? lv_wires_due_ms(http->wires) : LV_LANE_NEVER;
}

static void run_wires(lv_http *http)
{
    lv_wires_run(http->wires);
    while (http->answered.first)
        finish(http, http->answered.first);
}

static int wait_ms(const lv_http *http, int64_t deadline_ms)
{
    if (http->some_finished || can_launch(http))
        return 0;
    int64_t due_ms = LV_MIN(LV_MIN(deadline_ms, http->lane.due_ms), wires_due_ms(http));
    return lv_lane_wait_ms(http->delayed.first ? LV_MIN(due_ms, http->delayed.first->due_ms) : due_ms);
}

bool lv_http_poll(lv_http *http, int fd, int timeout_ms)
{
    enum { LANE, WIRES, CALLER };
    int64_t deadline_ms = timeout_ms < 0 ? LV_LANE_NEVER : lv_monotonic_ms() + timeout_ms;
    http->some_finished = false;
    for (;;) {
        launch_due_calls(http);
        lv_lane_run_timers(&http->lane);
        struct pollfd watched[] = {
            [LANE] = {.fd = http->lane.epoll, .events = POLLIN},
            [WIRES] = {.fd = http->wires ? lv_wires_fd(http->wires) : -1, .events = POLLIN},
            [CALLER] = {.fd = fd, .events = POLLIN}};
        bool signalled = poll(watched, LV_COUNT(watched), wait_ms(http, deadline_ms)) < 0;
        if (watched[LANE].revents)
            lv_lane_run_sockets(&http->lane);
        if (watched[WIRES].revents || wires_due_ms(http) <= lv_monotonic_ms())
            run_wires(http);
        if (watched[CALLER].revents || signalled || http->some_finished || lv_monotonic_ms() >= deadline_ms)
            return watched[CALLER].revents != 0;
    }
}

void lv_http_interrupt(lv_http *http)
{
    atomic_store(&http->interrupted, true);
}

bool lv_http_interrupted(lv_http *http)
{
    return atomic_load(&http->interrupted);
}
