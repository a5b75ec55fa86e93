#include "storage/local/files.h"

#include "core/base/location.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

lv_local_cursor lv_local_cursor_at(const lv_local_root *root)
{
    return (lv_local_cursor){.root = root, .fd = -1};
}

static void close_directory(lv_local_cursor *cursor)
{
    int saved = errno;
    if (cursor->fd >= 0 && cursor->fd != cursor->root->fd)
        close(cursor->fd);
    cursor->fd = -1;
    errno = saved;
}

void lv_local_cursor_release(lv_local_cursor *cursor)
{
    close_directory(cursor);
    lv_buf_release(&cursor->directory);
    lv_buf_release(&cursor->name);
}

static int open_child(int parent, const char *name, bool create)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int fd = openat(parent, name, flags);
    if (fd < 0 && errno == ENOENT && create && (mkdirat(parent, name, 0777) == 0 || errno == EEXIST))
        fd = openat(parent, name, flags);
    if (fd < 0 && errno == ENOTDIR) {
        struct stat status;
        bool is_link = fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
        errno = is_link ? ELOOP : ENOTDIR;
    }
    return fd;
}

const char *lv_local_cursor_seek(lv_local_cursor *cursor, lv_str path, bool create_directories)
{
    if (path.size && !lv_path_is_confined(path)) {
        errno = EXDEV;
        return NULL;
    }
    lv_str name = lv_str_base_name(path);
    lv_str directory = lv_str_first(path, path.size - name.size);
    if (cursor->fd < 0 || !lv_str_equal(directory, lv_buf_str(&cursor->directory))) {
        close_directory(cursor);
        lv_buf_set(&cursor->directory, directory);
        cursor->fd = cursor->root->fd;
        while (directory.size) {
            lv_buf_set(&cursor->name, lv_str_take_until(&directory, '/'));
            if (cursor->name.size == 0)
                continue;
            int child = open_child(cursor->fd, lv_buf_cstr(&cursor->name), create_directories);
            close_directory(cursor);
            if (child < 0)
                return NULL;
            cursor->fd = child;
        }
    }
    lv_buf_set(&cursor->name, name);
    return lv_buf_cstr(&cursor->name);
}

lv_code lv_local_code(int error_number)
{
    switch (error_number) {
    case ENOENT:
    case ENOTDIR:
        return LV_NOT_FOUND;
    case EEXIST:
    case ENOTEMPTY:
        return LV_CONFLICT;
    case EACCES:
    case EPERM:
    case EROFS:
        return LV_DENIED;
    case ELOOP:
    case EXDEV:
        return LV_REFUSED;
    default:
        return LV_FAILED;
    }
}

const char *lv_local_cause(int error_number)
{
    switch (error_number) {
    case ENOENT:
        return "not found";
    case ELOOP:
        return "the path leads through a symlink, which lakevac does not follow";
    case EXDEV:
        return "the path leaves the table";
    default:
        return strerror(error_number);
    }
}

bool lv_local_fail(const lv_local_root *root, lv_str path, lv_error *err)
{
    int error_number = errno;
    return lv_fail(err, lv_local_code(error_number), "%.*s/%.*s: %s", LV_STR_ARG(root->path),
                   LV_STR_ARG(path), lv_local_cause(error_number));
}
