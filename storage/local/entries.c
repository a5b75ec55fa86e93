/* Listing, examining and removing the entries of local directories. */
#include "storage/local/files.h"

#include "core/base/arena.h"
#include "storage/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

void lv_local_pack(lv_buf *out, int directory_fd, const char *name, lv_str path, const struct stat *status)
{
    char target[PATH_MAX];
    lv_object object = {.path = path,
                        .modified_ms = status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000,
                        .kind = S_ISDIR(status->st_mode) ? LV_OBJECT_DIRECTORY : LV_OBJECT_SPECIAL};
    if (S_ISREG(status->st_mode)) {
        object.kind = LV_OBJECT_FILE;
        object.size = status->st_size;
    } else if (S_ISLNK(status->st_mode)) {
        ssize_t size = readlinkat(directory_fd, name, target, sizeof target);
        object.link_target = (lv_str){target, (size_t)LV_MAX(size, 0)};
    }
    lv_object_pack(out, &object);
}

typedef struct named {
    ino_t inode;
    lv_str text;
} named;

typedef struct page {
    LV_ARRAY(named) names;
    lv_arena arena;
} page;

/* The token is the kernel's own position in the directory, which holds across processes. */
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

/* In the order of their inodes, in which a disk examines files, and later deletes them, fastest. */
static bool list_page(DIR *directory, lv_request *request)
{
    page found = {0};
    lv_buf path = {0};
    bool ok = read_names(directory, request, &found);
    if (found.names.count)
        qsort(found.names.items, found.names.count, sizeof(named), by_inode);
    for (size_t i = 0; ok && i < found.names.count; i++) {
        lv_str text = found.names.items[i].text;
        struct stat status;
        if (fstatat(dirfd(directory), text.data, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            ok = errno == ENOENT;
            continue;
        }
        lv_buf_set(&path, request->path);
        lv_buf_add(&path, text);
        lv_local_pack(&request->data, dirfd(directory), text.data, lv_buf_str(&path), &status);
    }
    free(found.names.items);
    lv_arena_release(&found.arena);
    lv_buf_release(&path);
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
    bool ok = list_page(directory, request) || lv_local_fail(cursor->root, request->path, &request->error);
    closedir(directory);
    return ok;
}

static bool act(lv_local_cursor *cursor, lv_request *request, lv_str path)
{
    const char *name = lv_local_cursor_seek(cursor, path, false);
    if (request->op != LV_OP_STAT) {
        int flags = request->op == LV_OP_REMOVE_DIRECTORY ? AT_REMOVEDIR : 0;
        return (name && unlinkat(cursor->fd, name, flags) == 0) || errno == ENOENT;
    }
    struct stat status;
    if (!name || fstatat(cursor->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    lv_local_pack(&request->data, cursor->fd, name, path, &status);
    return true;
}

bool lv_local_each_object(lv_local_cursor *cursor, lv_request *request)
{
    lv_str packed = request->body;
    lv_object object;
    for (size_t index = 0; lv_object_unpack(&packed, &object); index++) {
        if (request->send_before_ms && lv_monotonic_ms() >= request->send_before_ms)
            lv_failure_pack(&request->failures,
                            (lv_failure){index, LV_LEASE_EXPIRED, LV_STR("the lease ran out")});
        else if (!act(cursor, request, object.path))
            lv_failure_pack(&request->failures,
                            (lv_failure){index, lv_local_code(errno), lv_str_of(lv_local_cause(errno))});
    }
    return true;
}
