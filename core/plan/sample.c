#include "core/plan/sample.h"

enum { LARGEST_SAMPLE = 16384 };

struct lv_sampled_path {
    lv_str path;
    uint64_t fingerprint;
    int root;
};

void lv_sample_release(lv_sample *sample)
{
    for (size_t i = 0; i < sample->paths.count; i++)
        free((char *)sample->paths.items[i].path.data);
    free(sample->paths.items);
    free(sample->views);
    *sample = (lv_sample){0};
}

bool lv_sample_wants(const lv_sample *sample, uint64_t fingerprint)
{
    return (fingerprint & ((UINT64_C(1) << sample->halvings) - 1)) == 0;
}

static void halve(lv_sample *sample)
{
    size_t kept = 0;
    sample->halvings++;
    for (size_t i = 0; i < sample->paths.count; i++) {
        if (lv_sample_wants(sample, sample->paths.items[i].fingerprint))
            sample->paths.items[kept++] = sample->paths.items[i];
        else
            free((char *)sample->paths.items[i].path.data);
    }
    sample->paths.count = kept;
}

void lv_sample_offer(lv_sample *sample, int root, lv_str path, uint64_t fingerprint)
{
    if (!lv_sample_wants(sample, fingerprint))
        return;
    LV_PUSH(sample->paths, (struct lv_sampled_path){{lv_str_dup(path), path.size}, fingerprint, root});
    if (sample->paths.count == LARGEST_SAMPLE && sample->halvings < 32)
        halve(sample);
}

void lv_sample_fill(lv_sample *sample, int root, lv_listing *listing)
{
    sample->views = lv_realloc(sample->views, sample->paths.count, sizeof *sample->views);
    listing->samples = sample->views;
    listing->sample_count = 0;
    for (size_t i = 0; i < sample->paths.count; i++)
        if (sample->paths.items[i].root == root)
            sample->views[listing->sample_count++] = sample->paths.items[i].path;
    listing->expected_files = (int64_t)(listing->sample_count << sample->halvings);
}
