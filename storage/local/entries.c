/* Listing, examining and removing the entries of local directories. */
#include "storage/local/files.h"

#include "storage/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

/* On a slow network disk a page ends early, so that the worker can still answer its coordinator. */
enum { LONGEST_PAGE_MS = 1000 };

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

/* The token is the kernel's own position in the directory, which holds across processes. */
static bool list_page(DIR *directory, lv_request *request)
{
    int64_t position = 0;
    if (request->list.token.size && lv_str_to_int(request->list.token, &position))
        seekdir(directory, position);
    lv_buf path = {0};
    int room = request->list.max_keys > 0 ? LV_MIN(request->list.max_keys, LV_LOCAL_PAGE) : LV_LOCAL_PAGE;
    int64_t deadline = lv_monotonic_ms() + LONGEST_PAGE_MS;
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory)) != NULL;
         position = entry->d_off) {
        lv_str name = lv_str_of(entry->d_name);
        if (lv_str_is(name, ".") || lv_str_is(name, ".."))
            continue;
        if (room-- == 0 || (room % 64 == 0 && request->data.size && lv_monotonic_ms() > deadline)) {
            lv_buf_printf(&request->next_token, "%" PRId64, position);
            break;
        }
        struct stat status;
        if (fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            if (errno == ENOENT)
                continue;
            break;
        }
        lv_buf_set(&path, request->path);
        lv_buf_add(&path, name);
        lv_local_pack(&request->data, dirfd(directory), entry->d_name, lv_buf_str(&path), &status);
    }
    bool ok = errno == 0 || request->next_token.size;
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
