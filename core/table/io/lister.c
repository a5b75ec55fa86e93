#include "core/table/io/lister.h"

#include "core/base/arena.h"
#include "core/base/fingerprint.h"
#include "core/base/location.h"
#include "core/base/text.h"
#include "core/table/io/cuts.h"

/* A range wastes half a page at its end, so large listings use ranges of several pages. */
enum { PAGES_PER_RANGE = 4, SHORT_RANGES = 256, MOST_RANGES = 4096, SPLIT_GROWTH = 8 };
/* In tenths of a page. A short one ends within its first page, so it takes one round trip. */
enum { SHORT_PIECE = 9, LONG_PIECE = PAGES_PER_RANGE * 10, MOST_SHORT_PIECES = 64 };

struct lv_range {
    lv_range *previous, *next; /* among all that are unfinished */
    lv_buf prefix;
    lv_buf after, until; /* keys above the one and up to the other; empty is unbounded */
    lv_buf token;
    lv_loop_finder tokens;
    lv_buf last_seen;
    char delimiter;
    int64_t pages_before_split;
    size_t pieces;       /* how many to cut off at the next split */
    size_t samples_left; /* between the last key seen and its end */
};

struct lv_lister {
    lv_store_traits traits;
    lv_listing listing;
    lv_arena arena;
    lv_range *unfinished;
    size_t unfinished_count;
    int64_t visited;
    LV_ARRAY(lv_range *) ready; /* a stack, so that a tree of directories is walked depth first */
};

static lv_range *add_range(lv_lister *lister, lv_str prefix)
{
    lv_range *range = LV_NEW(lv_range);
    *range = (lv_range){.next = lister->unfinished, .pages_before_split = 1, .pieces = SPLIT_GROWTH};
    lv_buf_set(&range->prefix, prefix);
    if (range->next)
        range->next->previous = range;
    lister->unfinished = range;
    lister->unfinished_count++;
    LV_PUSH(lister->ready, range);
    return range;
}

static void free_range(lv_range *range)
{
    lv_buf_release(&range->prefix);
    lv_buf_release(&range->after);
    lv_buf_release(&range->until);
    lv_buf_release(&range->token);
    lv_buf_release(&range->last_seen);
    free(range);
}

static void finish_range(lv_lister *lister, lv_range *range)
{
    *(range->previous ? &range->previous->next : &lister->unfinished) = range->next;
    if (range->next)
        range->next->previous = range->previous;
    lister->unfinished_count--;
    free_range(range);
}

static int compare(const lv_lister *lister, lv_str a, lv_str b)
{
    return lv_key_compare(a, b, lister->traits.slash_first);
}

static int compare_samples(const void *a, const void *b, void *lister)
{
    return compare(lister, *(const lv_str *)a, *(const lv_str *)b);
}

/* Stores reject some start keys that they would accept as names, or never would. */
static bool is_safe_cut(lv_str key)
{
    for (size_t i = 0; i < key.size; i++)
        if ((uint8_t)key.data[i] < 0x20)
            return false;
    return key.size > 0 && key.size < 900 && lv_utf8_is_valid(key) && !lv_path_needs_normalising(key);
}

/* Ends `range` at `cut` and returns a new range for the rest; or returns NULL if the cut is not inside. */
static lv_range *cut_range(lv_lister *lister, lv_range *range, lv_str cut)
{
    if (!is_safe_cut(cut) || !lv_str_starts(cut, lv_buf_str(&range->prefix)) ||
        compare(lister, cut, lv_buf_str(&range->after)) <= 0 ||
        compare(lister, cut, lv_buf_str(&range->last_seen)) <= 0 ||
        (range->until.size && compare(lister, cut, lv_buf_str(&range->until)) >= 0))
        return NULL;
    lv_range *rest = add_range(lister, lv_buf_str(&range->prefix));
    lv_buf_set(&rest->after, cut);
    lv_buf_set(&rest->until, lv_buf_str(&range->until));
    lv_buf_set(&range->until, cut);
    return rest;
}

static size_t count_samples_up_to(const lv_lister *lister, lv_str key)
{
    size_t low = 0, high = lister->listing.sample_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(lister, lister->listing.samples[middle], key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Into how many ranges the whole listing is best cut. */
static size_t ideal_range_count(const lv_lister *lister)
{
    const lv_listing *listing = &lister->listing;
    size_t files = (size_t)listing->expected_files, page = (size_t)lister->traits.page_size;
    /* Short ranges spend requests to end sooner, which is no use before the end is known. */
    size_t shortest = listing->more_samples_to_come ? page * 2 : page * 2 / 3 + 1;
    size_t count = LV_MAX(LV_MIN(files / shortest, SHORT_RANGES), files / (page * PAGES_PER_RANGE));
    return LV_MIN(LV_MIN(count, MOST_RANGES), listing->sample_count);
}

/* Sets the range's samples_left, and returns the index of the first of them. */
static size_t weigh(const lv_lister *lister, lv_range *range)
{
    size_t first = LV_MAX(count_samples_up_to(lister, lv_buf_str(&range->after)),
                          count_samples_up_to(lister, lv_buf_str(&range->last_seen)));
    size_t end = range->until.size ? count_samples_up_to(lister, lv_buf_str(&range->until))
                                   : lister->listing.sample_count;
    range->samples_left = end > first ? end - first : 0;
    return first;
}

/* Cuts what is left of the range into pieces of about the ideal size. */
static void cut_at_samples(lv_lister *lister, lv_range *range)
{
    const lv_listing *listing = &lister->listing;
    size_t ideal = ideal_range_count(lister);
    if (ideal == 0)
        return;
    size_t first = weigh(lister, range), samples = range->samples_left;
    size_t pieces = LV_MAX((samples * ideal + listing->sample_count / 2) / listing->sample_count, 1);
    int64_t pages = listing->expected_files / (int64_t)ideal / lister->traits.page_size;
    for (size_t i = 1; i <= pieces; i++) {
        range->pages_before_split = pages * 2 + 2;
        lv_range *rest =
            i < pieces ? cut_range(lister, range, listing->samples[first + i * samples / pieces]) : NULL;
        weigh(lister, range);
        range = rest ? rest : range;
    }
}

static void take_samples(lv_lister *lister, const lv_listing *listing)
{
    lv_arena_release(&lister->arena);
    lv_str *samples = lv_arena_alloc(&lister->arena, listing->sample_count, sizeof *samples);
    for (size_t i = 0; i < listing->sample_count; i++)
        samples[i] = lv_arena_copy(&lister->arena, listing->samples[i]);
    qsort_r(samples, listing->sample_count, sizeof *samples, compare_samples, lister);
    lister->listing.samples = samples;
    lister->listing.sample_count = listing->sample_count;
    lister->listing.expected_files = listing->expected_files;
    lister->listing.more_samples_to_come = listing->more_samples_to_come;
}

void lv_lister_resample(lv_lister *lister, const lv_listing *listing)
{
    if (!lister->traits.start_key)
        return;
    take_samples(lister, listing);
    /* New ranges join at the head, so this meets only the old ones. */
    for (lv_range *range = lister->unfinished; range; range = range->next)
        cut_at_samples(lister, range);
}

bool lv_lister_uses_samples(lv_store_traits traits)
{
    return traits.start_key || (traits.recursive && !traits.recursive_in_parts);
}

/* The delimiter that parts the keys under `prefix` into groups worth a request each, or 0 to list them flat.
 */
static char choose_delimiter(const lv_lister *lister, lv_str prefix)
{
    const lv_listing *listing = &lister->listing;
    if (listing->one_level)
        return '/';
    if (!lv_lister_uses_samples(lister->traits))
        return lister->traits.recursive_in_parts ? 0 : '/';
    for (const char *delimiter = lister->traits.any_delimiter ? "/-_=." : "/"; *delimiter; delimiter++) {
        size_t under = 0, grouped = 0, groups = 0;
        lv_str group = {0};
        for (size_t i = 0; i < listing->sample_count; i++) {
            lv_str rest = listing->samples[i];
            if (!lv_str_take_prefix(&rest, prefix))
                continue;
            under++;
            size_t at = lv_str_find_byte(rest, *delimiter);
            if (at == LV_NOWHERE)
                continue;
            grouped++;
            groups += !lv_str_equal(group, lv_str_first(rest, at + 1));
            group = lv_str_first(rest, at + 1);
        }
        size_t files = under ? (size_t)listing->expected_files * under / listing->sample_count : 0;
        if (files <= (size_t)lister->traits.page_size * 2)
            return 0;
        if (grouped * 2 >= under && files >= groups * (size_t)lister->traits.page_size / 10)
            return *delimiter;
    }
    return 0;
}

static void add_group(lv_lister *lister, lv_str prefix, bool is_directory)
{
    lv_range *range = add_range(lister, prefix);
    if (is_directory)
        lv_buf_add_byte(&range->prefix, '/');
    range->delimiter = choose_delimiter(lister, lv_buf_str(&range->prefix));
}

lv_lister *lv_lister_new(lv_store_traits traits, const lv_listing *listing)
{
    lv_lister *lister = LV_NEW(lv_lister);
    *lister = (lv_lister){.traits = traits, .listing = *listing};
    take_samples(lister, listing);
    if (traits.start_key) {
        lv_range *whole = add_range(lister, listing->prefix);
        lv_buf_set(&whole->after, listing->after);
        lv_buf_set(&whole->until, listing->until);
        cut_at_samples(lister, whole);
    } else {
        add_group(lister, listing->prefix, false);
    }
    return lister;
}

void lv_lister_destroy(lv_lister **lister)
{
    if (!*lister)
        return;
    for (lv_range *range = (*lister)->unfinished, *next; range; range = next) {
        next = range->next;
        free_range(range);
    }
    free((void *)(*lister)->ready.items);
    lv_arena_release(&(*lister)->arena);
    free(*lister);
    *lister = NULL;
}

/* The key range with the most left goes first, so that all end together and no worker idles. */
lv_range *lv_lister_take(lv_lister *lister)
{
    if (lister->ready.count == 0)
        return NULL;
    lv_range **ready = lister->ready.items;
    size_t last = --lister->ready.count, longest = last;
    for (size_t i = 0; lister->traits.start_key && i < last; i++)
        if (ready[i]->samples_left > ready[longest]->samples_left)
            longest = i;
    lv_range *taken = ready[longest];
    ready[longest] = ready[last];
    return taken;
}

void lv_lister_describe(const lv_lister *lister, const lv_range *range, lv_request *request)
{
    request->op = LV_OP_LIST;
    request->path = lv_buf_str(&range->prefix);
    request->list = (lv_list_options){.after = lv_buf_str(&range->after),
                                      .token = lv_buf_str(&range->token),
                                      .delimiter = range->delimiter,
                                      .versions = lister->listing.versions,
                                      .thaw_state = lister->listing.thaw_state,
                                      .in_parts = true};
}

bool lv_lister_done(const lv_lister *lister)
{
    return lister->unfinished_count == 0;
}

int64_t lv_lister_visited(const lv_lister *lister)
{
    return lister->visited;
}

/* The tail of each split is split again sooner and wider, so a dense unknown region is soon listed in
 * parallel while the requests wasted past its end stay in proportion to its size. */
static void split(lv_lister *lister, lv_range *range, lv_str page, size_t slots)
{
    lv_key_scale scale;
    lv_buf cut = {0};
    size_t pieces = LV_MIN(range->pieces, slots - 1), next_pieces = range->pieces * SPLIT_GROWTH;
    size_t tenths = range->pieces <= MOST_SHORT_PIECES ? SHORT_PIECE : LONG_PIECE;
    bool has_pattern = lv_key_scale_from_page(&scale, page);
    range->pages_before_split = 2;
    for (size_t i = 1; has_pattern && i <= pieces && lv_key_scale_ahead(&scale, i * tenths, &cut); i++) {
        lv_range *rest = cut_range(lister, range, lv_buf_str(&cut));
        if (!rest)
            break;
        range->pages_before_split = (int64_t)(tenths / 10) + 2;
        range->pieces = SPLIT_GROWTH;
        range = rest;
        range->pieces = LV_MIN(next_pieces, MOST_RANGES);
    }
    lv_buf_release(&cut);
}

static void add_part(lv_lister *lister, const lv_range *whole, const lv_object *object)
{
    lv_range *part = add_range(lister, object->path);
    part->delimiter = whole->delimiter;
    lv_buf_set(&part->token, object->version);
}

static void deliver(lv_lister *lister, const lv_range *range, const lv_object *object)
{
    const lv_listing *listing = &lister->listing;
    if (object->kind == LV_OBJECT_PART) {
        add_part(lister, range, object);
        return;
    }
    bool is_group = object->kind == LV_OBJECT_PREFIX || object->kind == LV_OBJECT_DIRECTORY;
    if (is_group && range->delimiter && !listing->one_level)
        add_group(lister, object->path, object->kind == LV_OBJECT_DIRECTORY);
    bool too_deep = listing->one_level &&
                    lv_str_find_byte(lv_str_from(object->path, listing->prefix.size), '/') != LV_NOWHERE;
    if (object->kind == LV_OBJECT_PREFIX || too_deep)
        return;
    lister->visited++;
    listing->visit(listing->context, object);
}

static void foresee_next(const lv_listing *listing, lv_str *ahead)
{
    lv_object object;
    if (listing->foresee && lv_object_unpack(ahead, &object))
        listing->foresee(listing->context, &object);
}

/* Visits the page's objects. Sets *past_end if it reaches beyond the range. */
static bool read_page(lv_lister *lister, lv_range *range, lv_str page, bool *past_end, lv_error *err)
{
    lv_str previous = lv_buf_str(&range->last_seen);
    lv_str ahead = page;
    lv_object object;
    for (int i = 0; i < LV_FORESIGHT; i++)
        foresee_next(&lister->listing, &ahead);
    while (!*past_end && lv_object_unpack(&page, &object)) {
        foresee_next(&lister->listing, &ahead);
        /* A group that is no longer than its prefix would be listed for ever. */
        bool is_stuck = object.kind == LV_OBJECT_PREFIX && object.path.size <= range->prefix.size;
        if (!lv_str_starts(object.path, lv_buf_str(&range->prefix)) || is_stuck)
            return lv_fail(err, LV_FAILED, "the store listed '%.*s' under the prefix '%.*s'",
                           LV_STR_ARG(object.path), LV_STR_ARG(lv_buf_str(&range->prefix)));
        if (lister->traits.start_key) {
            if (compare(lister, object.path, previous) < (lister->listing.versions ? 0 : 1))
                return lv_fail(err, LV_FAILED, "the store listed '%.*s' after '%.*s', which is out of order",
                               LV_STR_ARG(object.path), LV_STR_ARG(previous));
            previous = object.path;
            *past_end = range->until.size && compare(lister, object.path, lv_buf_str(&range->until)) > 0;
            if (*past_end || compare(lister, object.path, lv_buf_str(&range->after)) <= 0)
                continue;
        }
        deliver(lister, range, &object);
    }
    if (previous.data != lv_buf_str(&range->last_seen).data)
        lv_buf_set(&range->last_seen, previous);
    return *past_end || page.size == 0 || lv_fail(err, LV_FAILED, "a listing page is damaged");
}

bool lv_lister_accept(lv_lister *lister, lv_range *range, lv_str page, lv_str next_token, size_t slots,
                      lv_error *err)
{
    bool past_end = false;
    size_t first_found = lister->ready.count;
    if (!read_page(lister, range, page, &past_end, err))
        return false;
    bool has_found = lister->ready.count > first_found;
    if (past_end || next_token.size == 0) {
        finish_range(lister, range);
        return true;
    }
    if (lv_str_equal(next_token, lv_buf_str(&range->token)) ||
        lv_loop_finder_step(&range->tokens, lv_fingerprint(next_token, 0)))
        return lv_fail(err, LV_FAILED, "the store's listing does not advance: it repeats its page token");
    lv_buf_set(&range->token, next_token);
    bool must_guess = lister->traits.start_key && !lister->listing.more_samples_to_come;
    if (--range->pages_before_split <= 0 && must_guess && lister->unfinished_count < slots)
        split(lister, range, page, slots);
    LV_PUSH(lister->ready, range);
    if (lister->traits.start_key)
        weigh(lister, range);
    /* Pages come one after another, so the next goes first, unless what they lead to is piling up. */
    if (has_found && !lister->traits.recursive && lister->ready.count > slots) {
        lister->ready.items[lister->ready.count - 1] = lister->ready.items[first_found];
        lister->ready.items[first_found] = range;
    }
    return true;
}
