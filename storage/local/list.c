/* Listing a local directory. Reading its names is quick, and examining them slow, above all on a network
 * disk. So the names of a large one are handed back in parts, for several workers to examine at once. */
#include "storage/local/files.h"

#include "core/base/arena.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { PART_NAMES = 512 };

typedef struct named {
    ino_t inode;
    lv_str text;
} named;

typedef struct page {
    LV_ARRAY(named) names;
    lv_arena arena;
} page;

/* A page's token is the kernel's own position in the directory, which holds across processes. */
static bool read_names(DIR *directory, lv_request *request, page *found)
{
    int64_t position = 0;
    if (request->list.token.size && lv_str_to_int(request->list.token, &position))
        seekdir(directory, position);
    size_t room =
        request->list.max_keys > 0 ? LV_MIN((size_t)request->list.max_keys, LV_LOCAL_PAGE) : LV_LOCAL_PAGE;
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory)) != NULL;
         position = entry->d_off) {
        lv_str text = lv_str_of(entry->d_name);
        if (lv_str_is(text, ".") || lv_str_is(text, ".."))
            continue;
        if (found->names.count == room) {
            lv_buf_printf(&request->next_token, "%" PRId64, position);
            return true;
        }
        LV_PUSH(found->names, (named){entry->d_ino, lv_arena_copy(&found->arena, text)});
    }
    return errno == 0;
}

static int by_inode(const void *left, const void *right)
{
    ino_t a = ((const named *)left)->inode, b = ((const named *)right)->inode;
    return (a > b) - (a < b);
}

/* A part's token is its names, each after a slash. */
static bool examine_part(int directory, lv_str names, lv_request *request)
{
    lv_buf path = {0};
    bool ok = true;
    for (names = lv_str_from(names, 1); ok && names.size;) {
        lv_buf_set(&path, request->path);
        lv_buf_add(&path, lv_str_take_until(&names, '/'));
        const char *name = lv_buf_cstr(&path) + request->path.size;
        struct stat status;
        if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            lv_local_pack(&request->data, directory, name, lv_buf_str(&path), &status);
        else
            ok = errno == ENOENT;
    }
    lv_buf_release(&path);
    return ok;
}

/* In the order of their inodes, in which a disk examines files, and later deletes them, fastest. */
static bool list_page(DIR *directory, lv_request *request)
{
    page found = {0};
    lv_buf part = {0};
    bool ok = read_names(directory, request, &found);
    size_t count = found.names.count;
    if (count)
        qsort(found.names.items, count, sizeof(named), by_inode);
    for (size_t first = 0; ok && first < count; first += PART_NAMES) {
        part.size = 0;
        for (size_t i = first; i < LV_MIN(first + PART_NAMES, count); i++) {
            lv_buf_add_byte(&part, '/');
            lv_buf_add(&part, found.names.items[i].text);
        }
        if (count <= PART_NAMES || !request->list.in_parts)
            ok = examine_part(dirfd(directory), lv_buf_str(&part), request);
        else
            lv_object_pack(
                &request->data,
                &(lv_object){.path = request->path, .kind = LV_OBJECT_PART, .version = lv_buf_str(&part)});
    }
    free(found.names.items);
    lv_arena_release(&found.arena);
    lv_buf_release(&part);
    return ok;
}

bool lv_local_list(lv_local_cursor *cursor, lv_request *request)
{
    const char *name = lv_local_cursor_seek(cursor, request->path, false);
    if (name && (*name || request->list.delimiter != '/'))
        return lv_fail(&request->error, LV_FAILED, "a local disk lists one whole directory at a time");
    int fd = name ? openat(cursor->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return lv_local_code(errno) == LV_NOT_FOUND ||
               lv_local_fail(cursor->root, request->path, &request->error);
    DIR *directory = lv_allocated(fdopendir(fd));
    bool is_part = lv_str_starts(request->list.token, LV_STR("/"));
    bool ok = (is_part ? examine_part(fd, request->list.token, request) : list_page(directory, request)) ||
              lv_local_fail(cursor->root, request->path, &request->error);
    closedir(directory);
    return ok;
}
