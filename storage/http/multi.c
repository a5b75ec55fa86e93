#include "storage/http/multi.h"

#include "storage/system.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

/* Few, so that the caller can follow the first replies with new requests while later ones are still unread.
 * Otherwise the requests bunch up, and the store and we take turns to wait. */
enum { EVENTS_PER_ROUND = 8 };

static int watch_socket(CURL *curl, curl_socket_t socket, int what, void *context, void *socket_context)
{
    (void)curl, (void)socket_context;
    const lv_multi *multi = context;
    struct epoll_event event = {.data.fd = socket};
    event.events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0);
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(multi->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(multi->epoll, EPOLL_CTL_ADD, socket, &event) != 0 && errno == EEXIST)
        epoll_ctl(multi->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int set_timer(CURLM *handle, long timeout_ms, void *context)
{
    (void)handle;
    ((lv_multi *)context)->due_ms = timeout_ms < 0 ? LV_NEVER_DUE : lv_monotonic_ms() + timeout_ms;
    return 0;
}

bool lv_multi_open(lv_multi *multi, const lv_multi_hooks *hooks, size_t max_connections)
{
    *multi = (lv_multi){.hooks = hooks, .epoll = epoll_create1(EPOLL_CLOEXEC), .due_ms = LV_NEVER_DUE};
    if (multi->epoll < 0)
        return false;
    multi->handle = lv_allocated(curl_multi_init());
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_PIPELINING, (long)CURLPIPE_NOTHING);
    curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS, (long)max_connections);
    return true;
}

void lv_multi_close(lv_multi *multi)
{
    curl_multi_cleanup(multi->handle);
    close(multi->epoll);
}

void lv_multi_add(lv_multi *multi, lv_transfer *transfer)
{
    if (curl_multi_add_handle(multi->handle, transfer->curl) != CURLM_OK)
        lv_out_of_memory();
}

void lv_multi_remove(lv_multi *multi, lv_transfer *transfer)
{
    curl_multi_remove_handle(multi->handle, transfer->curl);
}

static void act(lv_multi *multi, curl_socket_t socket, int events)
{
    int count;
    if (events != CURL_CSELECT_IN)
        multi->hooks->before_sending(multi);
    curl_multi_socket_action(multi->handle, socket, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(multi->handle, &count));) {
        char *private_data = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private_data);
        lv_transfer *transfer = (lv_transfer *)private_data;
        lv_transfer_end(transfer, message->data.result);
        multi->hooks->ended(multi, transfer);
    }
}

void lv_multi_run_timers(lv_multi *multi)
{
    if (multi->due_ms > lv_monotonic_ms())
        return;
    multi->due_ms = LV_NEVER_DUE;
    act(multi, CURL_SOCKET_TIMEOUT, 0);
    /* By curl's finer clock the timer may not have been due, and then it is not announced again. */
    long timeout_ms = -1;
    curl_multi_timeout(multi->handle, &timeout_ms);
    set_timer(multi->handle, timeout_ms, multi);
}

bool lv_multi_run_sockets(lv_multi *multi)
{
    struct epoll_event events[EVENTS_PER_ROUND];
    int count = epoll_wait(multi->epoll, events, EVENTS_PER_ROUND, 0);
    for (int i = 0; i < count; i++) {
        uint32_t what = events[i].events;
        act(multi, events[i].data.fd,
            (what & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (what & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    }
    return count >= 0 && count < EVENTS_PER_ROUND;
}
