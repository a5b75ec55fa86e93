#include "storage/http/engine.h"

#include "storage/environment.h"
#include "storage/http/multi.h"
#include "storage/http/read_limit.h"
#include "storage/system.h"

#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_CONNECTIONS = 1024,
    MIN_CONNECTIONS = 4,
    OTHER_DESCRIPTORS = 64,
    LONGEST_SLEEP_MS = 100, /* so that a stop is heard */
    REVIEW_MS = 10,         /* of reads in flight */
    CHANGES_PER_TURN = 4, /* a batch takes a millisecond to write, and the first need not wait for the last */
    /* A connection takes two more descriptors while its host's name is being resolved. */
    DESCRIPTORS_PER_CONNECTION = 3,
};

struct lv_http_list {
    lv_http_call *first, *last;
    size_t count;
};

struct lv_http {
    lv_multi multi; /* first, so that its hooks can find the engine */
    lv_patience *patience;
    bool has_heard_stop;
    size_t limit;
    long stall_seconds;
    struct lv_http_list delayed; /* by due time */
    struct lv_http_list ready, active;
    struct lv_http_list held; /* reads that are ready, beyond their limit */
    size_t active_by_kind[LV_HTTP_KINDS];
    lv_read_limit read_limit;
    lv_stragglers stragglers[LV_HTTP_KINDS];
    int64_t next_repeat_ms; /* when to look for late reads */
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
    return LV_MAX(LV_MIN(spare / DESCRIPTORS_PER_CONNECTION, MAX_CONNECTIONS), MIN_CONNECTIONS);
}

void lv_http_destroy(lv_http **pointer)
{
    lv_http *http = *pointer;
    if (!http)
        return;
    assert(!http->delayed.count && !http->ready.count && !http->held.count && !http->active.count);
    for (size_t i = 0; i < http->idle.count; i++)
        lv_transfer_destroy(http->idle.items[i]);
    free(http->idle.items);
    lv_multi_close(&http->multi);
    free(http);
    *pointer = NULL;
}

static void forget_outcome(lv_http_call *call)
{
    call->reply.status = 0;
    call->reply.headers.size = call->reply.body.size = 0;
    call->error.code = LV_OK;
    call->sent = call->cut_short = false;
}

void lv_http_start(lv_http *http, lv_http_call *call, int64_t delay_ms)
{
    assert(!call->list);
    forget_outcome(call);
    call->repeats = 0;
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
        lv_multi_remove(&http->multi, call->transfer);
        LV_PUSH(http->idle, call->transfer);
        call->transfer = NULL;
        http->active_by_kind[call->kind]--;
    }
}

static void finish(lv_http *http, lv_http_call *call)
{
    lv_http_cancel(http, call);
    http->some_finished = true;
    call->handler->finish(call);
}

static void end_transfer(lv_multi *multi, lv_transfer *transfer)
{
    lv_http *http = (lv_http *)multi;
    lv_http_call *call = transfer->call;
    if (call->reply.status) {
        bool is_in_service =
            call->error.code == LV_OK && !lv_code_is_retryable(lv_http_status_code(call->reply.status));
        lv_patience_note_answer(http->patience, lv_http_call_server(call), is_in_service);
        if (is_in_service && call->kind != LV_HTTP_OTHER)
            lv_stragglers_note_answer(&http->stragglers[call->kind], call->sent_ms, transfer->answered_ms);
    }
    finish(http, call);
}

/* A request whose lease ends while its body is going out is cut off, so that the store discards it. */
static void drop_overdue_uploads(lv_multi *multi)
{
    lv_http *http = (lv_http *)multi;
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

static void start_curl(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        lv_out_of_memory();
}

lv_http *lv_http_new(lv_patience *patience)
{
    static const lv_multi_hooks hooks = {drop_overdue_uploads, end_transfer};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    lv_http *http = LV_NEW(lv_http);
    http->patience = patience;
    http->limit = connection_limit();
    http->stall_seconds = lv_stall_seconds();
    if (!lv_multi_open(&http->multi, &hooks, http->limit)) {
        perror("error: cannot watch network connections");
        _exit(LV_FAILED);
    }
    return http;
}

lv_patience *lv_http_patience(const lv_http *http)
{
    return http->patience;
}

static void cut_short(lv_http *http, lv_http_call *call)
{
    lv_error_set(&call->error, LV_TRANSIENT, "%.*s did not answer in time",
                 LV_STR_ARG(lv_http_call_server(call)));
    call->cut_short = true;
    finish(http, call);
}

static bool may_go_on(const lv_http *http, const lv_http_call *call)
{
    int64_t bytes = call->transfer ? lv_transfer_bytes_moved(call->transfer) : 0;
    return lv_patience_allows(http->patience, lv_http_call_server(call), call->began_ms, bytes);
}

static void hurry(lv_http *http)
{
    if (!http->has_heard_stop && lv_patience_stopped_ms(http->patience)) {
        http->has_heard_stop = true;
        for (lv_http_call *call = http->delayed.first; call; call = call->next)
            call->due_ms = 0;
    }
    /* A handler may start and cancel other calls, so the search starts again after each. */
    for (lv_http_call *call = http->active.first; call;) {
        if (may_go_on(http, call)) {
            call = call->next;
        } else {
            cut_short(http, call);
            call = http->active.first;
        }
    }
}

static void start_transfer(lv_http *http, lv_http_call *call)
{
    call->transfer = http->idle.count ? http->idle.items[--http->idle.count] : lv_transfer_new();
    lv_transfer_begin(call->transfer, call, http->stall_seconds);
    http->active_by_kind[call->kind]++;
    insert_after(&http->active, http->active.last, call);
    lv_multi_add(&http->multi, call->transfer);
}

static void launch(lv_http *http, lv_http_call *call)
{
    call->began_ms = lv_monotonic_ms();
    if (call->handler->prepare && !call->handler->prepare(call))
        http->some_finished = true;
    else if (http->has_heard_stop && !may_go_on(http, call))
        cut_short(http, call);
    else
        start_transfer(http, call);
}

/* Whoever lists has a limit of its own on pages. */
static bool is_limited(const lv_http_call *call)
{
    return call->kind == LV_HTTP_OBJECT_READ;
}

static bool has_room_for_read(const lv_http *http)
{
    return http->active_by_kind[LV_HTTP_OBJECT_READ] < lv_read_limit_value(&http->read_limit);
}

/* NULL if no call can be launched. */
static lv_http_call *next_to_launch(const lv_http *http)
{
    if (http->active.count >= http->limit)
        return NULL;
    return http->held.first && has_room_for_read(http) ? http->held.first : http->ready.first;
}

static void launch_due_calls(lv_http *http)
{
    int64_t now_ms = lv_monotonic_ms();
    for (lv_http_call *call; (call = http->delayed.first) && call->due_ms <= now_ms;) {
        take_out(&http->delayed, call);
        insert_after(&http->ready, http->ready.last, call);
    }
    int changes = 0;
    for (lv_http_call *call; changes < CHANGES_PER_TURN && (call = next_to_launch(http));) {
        take_out(call->list, call);
        changes += call->kind == LV_HTTP_OTHER;
        if (!is_limited(call) || has_room_for_read(http))
            launch(http, call);
        else
            insert_after(&http->held, http->held.last, call);
    }
}

static bool awaits_reply_to_read(const lv_http_call *call)
{
    return call->kind != LV_HTTP_OTHER && !call->options.once && call->sent && call->reply.status == 0;
}

/* The late call's connection is closed, so a repeat adds nothing to the requests in flight. Nothing of its
 * reply has been consumed. Every reply that had come by `heard_ms` must have been taken in. */
static void repeat_late_reads(lv_http *http, int64_t heard_ms)
{
    if (heard_ms < http->next_repeat_ms || http->has_heard_stop)
        return;
    http->next_repeat_ms = heard_ms + REVIEW_MS;
    for (lv_http_call *call = http->active.first, *next; call; call = next) {
        next = call->next;
        lv_stragglers *stragglers = &http->stragglers[call->kind];
        if (!awaits_reply_to_read(call) ||
            heard_ms < lv_stragglers_due_ms(stragglers, call->sent_ms, call->repeats))
            continue;
        lv_stragglers_note_repeat(stragglers);
        lv_http_cancel(http, call);
        forget_outcome(call);
        call->repeats++;
        insert_after(is_limited(call) ? &http->held : &http->ready, NULL, call);
    }
}

static void adjust_read_limit(lv_http *http, int64_t idle_ms)
{
    if (http->active_by_kind[LV_HTTP_OBJECT_READ] == 0)
        lv_read_limit_note_rest(&http->read_limit);
    if (!http->held.first || has_room_for_read(http))
        return;
    /* A held call has no URL yet, but goes where the latest ones went. */
    lv_str scheme = lv_url_split(lv_buf_str(&http->active.last->request.url)).scheme;
    lv_read_limit_note_idle(&http->read_limit, (double)idle_ms, lv_str_equal_nocase(scheme, LV_STR("https")),
                            &http->stragglers[http->held.first->kind]);
}

/* How long the next poll may sleep: until the caller's deadline, curl's timer or the first delayed call. */
static int poll_timeout_ms(const lv_http *http, int64_t deadline_ms)
{
    if (http->some_finished || next_to_launch(http))
        return 0;
    int64_t due_ms = LV_MIN(deadline_ms, http->multi.due_ms);
    if (http->delayed.first)
        due_ms = LV_MIN(due_ms, http->delayed.first->due_ms);
    int64_t left_ms = due_ms - lv_monotonic_ms();
    bool has_reads = http->active.count > http->active_by_kind[LV_HTTP_OTHER];
    return (int)LV_MAX(LV_MIN(left_ms, has_reads ? REVIEW_MS : LONGEST_SLEEP_MS), 0);
}

bool lv_http_poll(lv_http *http, int fd, int timeout_ms)
{
    enum { CONNECTIONS, CALLER };
    int64_t deadline_ms = timeout_ms < 0 ? LV_NEVER_DUE : lv_monotonic_ms() + timeout_ms;
    http->some_finished = false;
    for (;;) {
        if (lv_patience_is_short(http->patience))
            hurry(http);
        launch_due_calls(http);
        lv_multi_run_timers(&http->multi);
        struct pollfd watched[] = {[CONNECTIONS] = {.fd = http->multi.epoll, .events = POLLIN},
                                   [CALLER] = {.fd = fd, .events = POLLIN}};
        int64_t asleep_ms = lv_monotonic_ms();
        bool signalled = poll(watched, LV_COUNT(watched), poll_timeout_ms(http, deadline_ms)) < 0;
        adjust_read_limit(http, lv_monotonic_ms() - asleep_ms);
        bool heard_all = watched[CONNECTIONS].revents ? lv_multi_run_sockets(&http->multi) : !signalled;
        if (heard_all)
            repeat_late_reads(http, asleep_ms);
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
