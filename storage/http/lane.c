#include "storage/http/lane.h"

#include "storage/system.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { EVENTS_PER_ROUND = 256 };

static int watch_socket(CURL *curl, curl_socket_t socket, int what, void *context, void *socket_context)
{
    (void)curl, (void)socket_context;
    const lv_lane *lane = context;
    struct epoll_event event = {.data.fd = socket};
    event.events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0);
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(lane->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(lane->epoll, EPOLL_CTL_ADD, socket, &event) != 0 && errno == EEXIST)
        epoll_ctl(lane->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
    (void)multi;
    ((lv_lane *)context)->due_ms = timeout_ms < 0 ? LV_LANE_NEVER : lv_monotonic_ms() + timeout_ms;
    return 0;
}

bool lv_lane_open(lv_lane *lane, const lv_lane_hooks *hooks, size_t most_connections)
{
    *lane = (lv_lane){.hooks = hooks, .epoll = epoll_create1(EPOLL_CLOEXEC), .due_ms = LV_LANE_NEVER};
    if (lane->epoll < 0)
        return false;
    lane->multi = lv_allocated(lv_curl.multi_init());
    lv_curl.multi_setopt(lane->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    lv_curl.multi_setopt(lane->multi, CURLMOPT_SOCKETDATA, lane);
    lv_curl.multi_setopt(lane->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    lv_curl.multi_setopt(lane->multi, CURLMOPT_TIMERDATA, lane);
    lv_curl.multi_setopt(lane->multi, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    lv_curl.multi_setopt(lane->multi, CURLMOPT_MAXCONNECTS, (long)most_connections);
    return true;
}

void lv_lane_close(lv_lane *lane)
{
    lv_curl.multi_cleanup(lane->multi);
    close(lane->epoll);
}

void lv_lane_add(lv_lane *lane, lv_transfer *transfer)
{
    if (lv_curl.multi_add_handle(lane->multi, transfer->curl) != CURLM_OK)
        lv_out_of_memory();
}

void lv_lane_remove(lv_lane *lane, lv_transfer *transfer)
{
    lv_curl.multi_remove_handle(lane->multi, transfer->curl);
}

static void act(lv_lane *lane, curl_socket_t socket, int events)
{
    int count;
    if (events != CURL_CSELECT_IN)
        lane->hooks->before_sending(lane);
    lv_curl.multi_socket_action(lane->multi, socket, events, &count);
    for (CURLMsg *message; (message = lv_curl.multi_info_read(lane->multi, &count));) {
        char *private_data = NULL;
        lv_curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private_data);
        lv_transfer *transfer = (lv_transfer *)private_data;
        lv_transfer_end(transfer, message->data.result);
        lane->hooks->ended(lane, transfer);
    }
}

void lv_lane_run_timers(lv_lane *lane)
{
    if (lane->due_ms > lv_monotonic_ms())
        return;
    lane->due_ms = LV_LANE_NEVER;
    act(lane, CURL_SOCKET_TIMEOUT, 0);
    /* By curl's finer clock the timer may not have been due, and then it is not announced again. */
    long timeout_ms = -1;
    lv_curl.multi_timeout(lane->multi, &timeout_ms);
    set_timer(lane->multi, timeout_ms, lane);
}

void lv_lane_run_sockets(lv_lane *lane)
{
    struct epoll_event events[EVENTS_PER_ROUND];
    int count = epoll_wait(lane->epoll, events, EVENTS_PER_ROUND, 0);
    for (int i = 0; i < count; i++) {
        uint32_t what = events[i].events;
        act(lane, events[i].data.fd,
            (what & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (what & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    }
}

int lv_lane_wait_ms(int64_t due_ms)
{
    int64_t left_ms = due_ms - lv_monotonic_ms();
    return (int)LV_MAX(LV_MIN(left_ms, INT32_MAX), 0);
}
