/* The functions of libcurl that the engine calls. Private to it. */
#pragma once

#include "core/base/library.h"

#include <curl/curl.h>

// clang-format off
#define LV_CURL_FUNCTIONS(F) \
    F(curl_, easy_cleanup) F(curl_, easy_getinfo) F(curl_, easy_init) F(curl_, easy_recv) \
    F(curl_, easy_send) F(curl_, easy_setopt) F(curl_, easy_strerror) F(curl_, global_init) \
    F(curl_, multi_add_handle) F(curl_, multi_cleanup) F(curl_, multi_info_read) F(curl_, multi_init) \
    F(curl_, multi_remove_handle) F(curl_, multi_setopt) F(curl_, multi_socket_action) \
    F(curl_, multi_timeout) F(curl_, share_cleanup) F(curl_, share_init) F(curl_, share_setopt) \
    F(curl_, slist_append) F(curl_, slist_free_all) F(curl_, version_info)
// clang-format on

extern struct lv_curl {
    LV_CURL_FUNCTIONS(LV_FUNCTION_POINTER)
} lv_curl;

/* Loads and starts libcurl, once. */
void lv_curl_start(void);
