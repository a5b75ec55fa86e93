#include "storage/http/curl.h"

#include "core/base/memory.h"

#include <pthread.h>

struct lv_curl lv_curl;
static lv_library library = LV_LIBRARY("libcurl.so.4", LV_CURL_FUNCTIONS, lv_curl);

static void start(void)
{
    lv_library_load(&library);
    if (lv_curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        lv_out_of_memory();
}

void lv_curl_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}
