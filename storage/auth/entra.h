/* Tokens for Azure Storage from Microsoft Entra ID. Keys and SAS belong to one account, and are not here. */
#pragma once

#include "storage/auth/credential.h"

lv_credential_finder lv_entra_find_credential;
