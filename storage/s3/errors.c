/* What S3's error replies mean. */
#include "storage/auth/aws.h"
#include "storage/s3/dialect.h"

static const lv_meaning MEANINGS[] = {
    {"SlowDown SlowDownWrite SlowDownRead Throttling ThrottlingException RequestLimitExceeded "
     "TooManyRequests",
     LV_THROTTLED, LV_BLAME_OBJECT},
    {"InternalError ServiceUnavailable RequestTimeout OperationAborted ConditionalRequestConflict BadDigest "
     "IncompleteBody",
     LV_TRANSIENT, LV_BLAME_OBJECT},
    {"NoSuchKey NoSuchVersion", LV_NOT_FOUND, LV_BLAME_OBJECT},
    {"NoSuchBucket", LV_NOT_FOUND, LV_BLAME_STORE},
    {"AccessDenied", LV_DENIED, LV_BLAME_OBJECT},
    {"ExpiredToken InvalidToken InvalidTokenId TokenRefreshRequired InvalidAccessKeyId SignatureDoesNotMatch",
     LV_DENIED, LV_BLAME_CREDENTIAL},
    {"RequestTimeTooSkewed AllAccessDisabled AccountProblem", LV_DENIED, LV_BLAME_STORE},
    {"PreconditionFailed", LV_CONFLICT, LV_BLAME_OBJECT},
    {"ObjectLocked", LV_HELD, LV_BLAME_OBJECT},
    {"InvalidObjectState ObjectNotInActiveTierError", LV_FAILED, LV_BLAME_OBJECT},
};

/* Object Lock has no code of its own: AWS says AccessDenied and MinIO InvalidRequest. */
static bool tells_of_a_lock(const lv_refusal *refusal)
{
    return lv_refusal_is(refusal, "AccessDenied InvalidRequest") &&
           (strcasestr(refusal->text, "protected by object lock") || strstr(refusal->text, "WORM protected"));
}

void lv_s3_explain_error(lv_remote_job *job, const lv_xml *error, lv_refusal *refusal)
{
    lv_remote_job_describe(job, refusal, lv_xml_text(error, "Code"), lv_xml_text(error, "Message"));
    if (tells_of_a_lock(refusal))
        refusal->code = LV_HELD;
    else
        lv_refusal_interpret(refusal, MEANINGS, LV_COUNT(MEANINGS));
}

static void follow_region(lv_remote_job *job, const lv_http_reply *reply, const lv_xml *error,
                          lv_refusal *refusal)
{
    lv_str region = lv_http_reply_header(reply, "x-amz-bucket-region");
    if (!region.size)
        region = lv_xml_text(error, "Region");
    bool misdirected =
        reply->status == 301 || reply->status == 307 ||
        lv_refusal_is(refusal, "AuthorizationHeaderMalformed IllegalLocationConstraintException") ||
        (reply->status == 400 && !error);
    if (misdirected && lv_aws_region_is_valid(region)) {
        lv_s3_set_region(lv_s3_of(job), region);
        refusal->blame = LV_BLAME_ADDRESS;
    }
}

void lv_s3_explain(lv_remote_job *job, const lv_http_reply *reply, lv_refusal *refusal)
{
    lv_arena arena = {0};
    const lv_xml *error = lv_xml_parse(&arena, lv_buf_str(&reply->body));
    error = lv_xml_is(error, "Error") ? error : NULL;
    lv_s3_explain_error(job, error, refusal);
    /* The reply to a HEAD has no body, and a bare 400 is how it tells of an expired token. */
    if (reply->status == 400 && lv_str_is(lv_str_of(job->call.request.method), "HEAD"))
        refusal->blame = LV_BLAME_CREDENTIAL;
    follow_region(job, reply, error, refusal);
    lv_arena_release(&arena);
}

const lv_xml *lv_s3_read_document(lv_remote_job *job, lv_arena *arena, const char *root)
{
    const lv_xml *document = lv_xml_parse(arena, lv_buf_str(&job->call.reply.body));
    if (lv_xml_is(document, root))
        return document;
    if (lv_xml_is(document, "Error"))
        job->refusal = lv_remote_job_explain(job, &job->call.reply);
    else
        lv_remote_job_refuse(job, LV_TRANSIENT, "the reply is cut short, or is not a %s", root);
    return NULL;
}

bool lv_s3_read_confirmation(lv_remote_job *job)
{
    lv_str body = lv_str_trim(lv_buf_str(&job->call.reply.body));
    if (!body.size)
        return true;
    lv_arena arena = {0};
    const lv_xml *document = lv_xml_parse(&arena, body);
    bool confirmed = document && !lv_xml_is(document, "Error");
    if (!document)
        lv_remote_job_refuse(job, LV_TRANSIENT, "the reply is cut short, or is not S3's");
    else if (!confirmed)
        job->refusal = lv_remote_job_explain(job, &job->call.reply);
    lv_arena_release(&arena);
    return confirmed;
}
