#include "storage/auth/crypto.h"

#include "core/base/error.h"
#include "core/base/library.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <stdio.h>
#include <unistd.h>

// clang-format off
#define FUNCTIONS(F) \
    F(, BIO_free) F(, BIO_new_mem_buf) F(, ERR_clear_error) F(, EVP_DecodeBlock) F(, EVP_Digest) \
    F(, EVP_DigestSign) F(, EVP_DigestSignInit) F(, EVP_EncodeBlock) F(, EVP_MD_CTX_free) \
    F(, EVP_MD_CTX_new) F(, EVP_MD_get0_name) F(, EVP_PKEY_free) F(, EVP_PKEY_get_base_id) \
    F(, EVP_PKEY_get_size) F(, EVP_md5) F(, EVP_sha256) F(, HMAC) F(, PEM_read_bio_PrivateKey)
// clang-format on

typedef struct functions {
    FUNCTIONS(LV_FUNCTION_POINTER)
} functions;

static functions loaded;
static lv_library library =
    LV_LIBRARY("libcrypto.so." LV_QUOTE_EXPANDED(OPENSSL_SHLIB_VERSION), FUNCTIONS, loaded);

static const functions *crypto(void)
{
    lv_library_load(&library);
    return &loaded;
}

static const unsigned char *raw(lv_str bytes)
{
    return (const unsigned char *)(bytes.data ? bytes.data : "");
}

static _Noreturn void unavailable(const char *algorithm)
{
    fprintf(stderr, "error: this system's OpenSSL does not provide %s\n", algorithm);
    _exit(LV_FAILED);
}

static lv_digest digest_with(const EVP_MD *algorithm, lv_str bytes)
{
    lv_digest digest;
    unsigned size = 0;
    if (!crypto()->EVP_Digest(raw(bytes), bytes.size, (unsigned char *)digest.bytes, &size, algorithm, NULL))
        unavailable(crypto()->EVP_MD_get0_name(algorithm));
    digest.size = size;
    return digest;
}

lv_digest lv_md5(lv_str bytes)
{
    return digest_with(crypto()->EVP_md5(), bytes);
}

lv_digest lv_sha256(lv_str bytes)
{
    return digest_with(crypto()->EVP_sha256(), bytes);
}

lv_digest lv_hmac_sha256(lv_str key, lv_str bytes)
{
    lv_digest digest;
    unsigned size = 0;
    if (!crypto()->HMAC(crypto()->EVP_sha256(), raw(key), (int)key.size, raw(bytes), bytes.size,
                        (unsigned char *)digest.bytes, &size))
        unavailable("HMAC");
    digest.size = size;
    return digest;
}

bool lv_rsa_sha256_sign(lv_buf *out, lv_str pem, lv_str bytes)
{
    char no_password[] = ""; /* or OpenSSL would ask on the terminal */
    BIO *source = lv_allocated(crypto()->BIO_new_mem_buf(raw(pem), (int)pem.size));
    EVP_PKEY *key = crypto()->PEM_read_bio_PrivateKey(source, NULL, NULL, no_password);
    EVP_MD_CTX *context = lv_allocated(crypto()->EVP_MD_CTX_new());
    size_t size = key ? (size_t)crypto()->EVP_PKEY_get_size(key) : 0;
    bool ok = key && crypto()->EVP_PKEY_get_base_id(key) == EVP_PKEY_RSA &&
              crypto()->EVP_DigestSignInit(context, NULL, crypto()->EVP_sha256(), NULL, key) == 1 &&
              crypto()->EVP_DigestSign(context, (unsigned char *)lv_buf_reserve(out, size), &size, raw(bytes),
                                       bytes.size) == 1;
    out->size += ok ? size : 0;
    crypto()->EVP_MD_CTX_free(context);
    crypto()->EVP_PKEY_free(key);
    crypto()->BIO_free(source);
    crypto()->ERR_clear_error();
    return ok;
}

void lv_base64_encode(lv_buf *out, lv_str bytes)
{
    unsigned char *room = (unsigned char *)lv_buf_reserve(out, bytes.size / 3 * 4 + 5);
    out->size += (size_t)crypto()->EVP_EncodeBlock(room, raw(bytes), (int)bytes.size);
}

void lv_base64url_encode(lv_buf *out, lv_str bytes)
{
    size_t start = out->size;
    lv_base64_encode(out, bytes);
    while (out->size > start && out->data[out->size - 1] == '=')
        out->size--;
    for (char *c = out->data + start; c < out->data + out->size; c++)
        *c = (char)(*c == '+' ? '-' : *c == '/' ? '_' : *c);
}

bool lv_base64_decode(lv_buf *out, lv_str text)
{
    text = lv_str_trim(text);
    int size =
        crypto()->EVP_DecodeBlock((unsigned char *)lv_buf_reserve(out, text.size), raw(text), (int)text.size);
    /* OpenSSL counts the padding as bytes. */
    while (lv_str_take_suffix(&text, LV_STR("=")))
        size--;
    if (size < 0)
        return false;
    out->size += (size_t)size;
    return true;
}
