/* Azure Storage's Shared Key authorisation. */
#pragma once

#include "storage/auth/credential.h"

/* Adds the authorization header. The credential's id is the account, and its secret the key's bytes. */
void lv_shared_key_sign(lv_http_request *request, const lv_credential *credential);
