/* Tokens for Google Cloud Storage, from where delta-rs and Google's SDKs look for them. */
#pragma once

#include "storage/auth/credential.h"

lv_credential_finder lv_google_find_credential;
