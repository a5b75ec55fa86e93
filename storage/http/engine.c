#include "storage/http/engine.h"

#include "storage/http/transfer.h"
#include "storage/system.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 1024,
    FEWEST_CONNECTIONS = 4,
    OTHER_DESCRIPTORS = 64,
    /* A connection takes two more descriptors while its host's name is being resolved. */
    DESCRIPTORS_PER_CONNECTION = 3,
    EVENTS_PER_ROUND = 256,
};

#define NEVER INT64_MAX

struct lv_http_list {
    lv_http_call *first, *last;
    size_t count;
};

struct lv_http {
    CURLM *multi;
    int epoll;
    int64_t curl_due_ms;
    size_t limit;
    lv_transfer_settings settings;
    struct lv_http_list delayed; /* by due time */
    struct lv_http_list ready, active;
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

static int watch_socket(CURL *curl, curl_socket_t socket, int what, void *context, void *socket_context)
{
    (void)curl, (void)socket_context;
    lv_http *http = context;
    struct epoll_event event = {.data.fd = socket};
    event.events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0);
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(http->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(http->epoll, EPOLL_CTL_ADD, socket, &event) != 0 && errno == EEXIST)
        epoll_ctl(http->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
    (void)multi;
    ((lv_http *)context)->curl_due_ms = timeout_ms < 0 ? NEVER : lv_monotonic_ms() + timeout_ms;
    return 0;
}

static size_t connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t spare = files.rlim_cur > OTHER_DESCRIPTORS ? files.rlim_cur - OTHER_DESCRIPTORS : 0;
    return LV_MAX(LV_MIN(spare / DESCRIPTORS_PER_CONNECTION, MOST_CONNECTIONS), FEWEST_CONNECTIONS);
}

lv_http *lv_http_new(void)
{
    lv_curl_start();
    lv_http *http = LV_NEW(lv_http);
    http->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (http->epoll < 0) {
        perror("error: cannot watch network connections");
        _exit(LV_FAILED);
    }
    http->multi = lv_allocated(lv_curl.multi_init());
    http->curl_due_ms = NEVER;
    http->limit = connection_limit();
    http->settings = lv_transfer_settings_read();
    lv_curl.multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    lv_curl.multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    lv_curl.multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    lv_curl.multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    lv_curl.multi_setopt(http->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    lv_curl.multi_setopt(http->multi, CURLMOPT_MAXCONNECTS, (long)http->limit);
    return http;
}

void lv_http_destroy(lv_http **pointer)
{
    lv_http *http = *pointer;
    if (!http)
        return;
    assert(!http->delayed.count && !http->ready.count && !http->active.count);
    for (size_t i = 0; i < http->idle.count; i++)
        lv_transfer_destroy(http->idle.items[i]);
    free(http->idle.items);
    lv_curl.multi_cleanup(http->multi);
    close(http->epoll);
    free(http);
    *pointer = NULL;
}

void lv_http_start(lv_http *http, lv_http_call *call, int64_t delay_ms)
{
    assert(!call->list);
    call->reply.status = 0;
    call->reply.headers.size = call->reply.body.size = 0;
    call->error.code = LV_OK;
    call->sent = false;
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
    if (call->transfer) {
        lv_curl.multi_remove_handle(http->multi, call->transfer->curl);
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

static void launch(lv_http *http, lv_http_call *call)
{
    if (call->handler->prepare && !call->handler->prepare(call)) {
        http->some_finished = true;
        return;
    }
    call->transfer =
        http->idle.count ? http->idle.items[--http->idle.count] : lv_transfer_new(&http->settings);
    lv_transfer_begin(call->transfer, call, &http->settings);
    insert_after(&http->active, http->active.last, call);
    if (lv_curl.multi_add_handle(http->multi, call->transfer->curl) != CURLM_OK)
        lv_out_of_memory();
}

static void launch_due_calls(lv_http *http)
{
    int64_t now_ms = lv_monotonic_ms();
    for (lv_http_call *call; (call = http->delayed.first) && call->due_ms <= now_ms;) {
        take_out(&http->delayed, call);
        insert_after(&http->ready, http->ready.last, call);
    }
    for (lv_http_call *call; (call = http->ready.first) && http->active.count < http->limit;) {
        take_out(&http->ready, call);
        launch(http, call);
    }
}

/* A request whose lease ends while its body is going out is cut off, so that the store discards it. */
static void drop_overdue_uploads(lv_http *http)
{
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

static void act(lv_http *http, curl_socket_t socket, int events)
{
    int count;
    if (events != CURL_CSELECT_IN)
        drop_overdue_uploads(http);
    lv_curl.multi_socket_action(http->multi, socket, events, &count);
    for (CURLMsg *message; (message = lv_curl.multi_info_read(http->multi, &count));) {
        char *private_data = NULL;
        lv_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private_data);
        lv_transfer *transfer = (lv_transfer *)private_data;
        lv_transfer_end(transfer, message->data.result);
        finish(http, transfer->call);
    }
}

static void run_timers(lv_http *http)
{
    launch_due_calls(http);
    int64_t now_ms = lv_monotonic_ms();
    if (http->curl_due_ms > now_ms)
        return;
    http->curl_due_ms = NEVER;
    act(http, CURL_SOCKET_TIMEOUT, 0);
    /* By curl's finer clock the timer may not have been due, and then it is not announced again. */
    long timeout_ms = -1;
    lv_curl.multi_timeout(http->multi, &timeout_ms);
    set_timer(http->multi, timeout_ms, http);
}

static void run_sockets(lv_http *http)
{
    struct epoll_event events[EVENTS_PER_ROUND];
    int count = epoll_wait(http->epoll, events, EVENTS_PER_ROUND, 0);
    for (int i = 0; i < count; i++) {
        uint32_t what = events[i].events;
        act(http, events[i].data.fd,
            (what & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (what & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    }
}

static int wait_ms(const lv_http *http, int64_t deadline_ms)
{
    if (http->some_finished || (http->ready.count && http->active.count < http->limit))
        return 0;
    int64_t due_ms = LV_MIN(deadline_ms, http->curl_due_ms);
    if (http->delayed.first)
        due_ms = LV_MIN(due_ms, http->delayed.first->due_ms);
    int64_t left_ms = due_ms - lv_monotonic_ms();
    return (int)LV_MAX(LV_MIN(left_ms, INT32_MAX), 0);
}

bool lv_http_poll(lv_http *http, int fd, int timeout_ms)
{
    int64_t deadline_ms = timeout_ms < 0 ? NEVER : lv_monotonic_ms() + timeout_ms;
    http->some_finished = false;
    for (;;) {
        run_timers(http);
        struct pollfd watched[] = {{.fd = http->epoll, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
        bool signalled = poll(watched, LV_COUNT(watched), wait_ms(http, deadline_ms)) < 0;
        if (watched[0].revents)
            run_sockets(http);
        if (watched[1].revents || signalled || http->some_finished || lv_monotonic_ms() >= deadline_ms)
            return watched[1].revents != 0;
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
