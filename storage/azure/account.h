/* Which account and container a URL means, and the fixed credential for it, if the settings hold one. */
#pragma once

#include "storage/remote/remote.h"

typedef struct lv_azure_account {
    lv_str base_url; /* canonical, as far as the container */
    lv_str container, path;
    lv_str endpoint; /* of the Blob service */
    bool has_credential;
    lv_credential credential;
} lv_azure_account;

/* The views are held in `arena`, or borrow from `opening`. On success the caller owns the credential. */
LV_MUST_USE bool lv_azure_account_find(const lv_remote_opening *opening, lv_arena *arena,
                                       lv_azure_account *account, lv_error *err);
/* The same URL with one service's name in its host, such as ".blob.", changed to another's. */
lv_str lv_azure_switch_service(lv_arena *arena, lv_str url, const char *from, const char *to);
