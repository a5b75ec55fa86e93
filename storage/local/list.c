/* Listing a local disk. Reading names is quick, and examining them slow, above all on a network disk. So the
 * names of a large directory are handed back in parts, for several workers to examine at once. Small
 * directories go several to a part, since a task costs as much as examining a hundred files.
 *
 * A token is the kernel's own position in the directory, which holds across processes; or names to examine,
 * each after a slash; or SUBDIRECTORIES and then, in the same way, names to list. */
#include "storage/local/files.h"

#include "core/base/arena.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define SUBDIRECTORIES "d"

enum { PART_NAMES = 512, PART_DIRECTORIES = 16 };

typedef struct named {
    ino_t inode;
    lv_str text;
} named;

/* One directory's share of a request. */
typedef struct visit {
    lv_request *request;
    lv_str prefix;
    DIR *directory;
    LV_ARRAY(named) names;
    lv_arena arena;
    lv_buf next_token, subdirectories;
} visit;

static void add_part(lv_request *request, lv_str prefix, lv_str token)
{
    lv_object_pack(&request->data, &(lv_object){.path = prefix, .kind = LV_OBJECT_PART, .version = token});
}

static lv_str take_name(lv_str *names)
{
    lv_str rest = lv_str_from(*names, 1), name = lv_str_first(rest, lv_str_find_byte(rest, '/'));
    *names = lv_str_from(rest, name.size);
    return name;
}

static void add_directory_parts(lv_request *request, lv_str prefix, lv_str names, size_t per_part)
{
    lv_buf token = {0};
    while (names.size) {
        lv_str start = names;
        for (size_t i = 0; i < per_part && names.size; i++)
            take_name(&names);
        lv_buf_set(&token, LV_STR(SUBDIRECTORIES));
        lv_buf_add(&token, lv_str_first(start, start.size - names.size));
        add_part(request, prefix, lv_buf_str(&token));
    }
    lv_buf_release(&token);
}

static bool read_names(visit *self, lv_str token)
{
    int64_t position = 0;
    if (token.size && lv_str_to_int(token, &position))
        seekdir(self->directory, position);
    int most = self->request->list.max_keys;
    size_t room = most > 0 ? LV_MIN((size_t)most, LV_LOCAL_PAGE) : LV_LOCAL_PAGE;
    for (const struct dirent *entry; errno = 0, (entry = readdir(self->directory)) != NULL;
         position = entry->d_off) {
        lv_str text = lv_str_of(entry->d_name);
        if (lv_str_is(text, ".") || lv_str_is(text, ".."))
            continue;
        if (self->names.count == room) {
            lv_buf_printf(&self->next_token, "%" PRId64, position);
            return true;
        }
        LV_PUSH(self->names, (named){entry->d_ino, lv_arena_copy(&self->arena, text)});
    }
    return errno == 0;
}

static int by_inode(const void *left, const void *right)
{
    ino_t a = ((const named *)left)->inode, b = ((const named *)right)->inode;
    return (a > b) - (a < b);
}

static bool examine(visit *self, lv_str names)
{
    lv_buf path = {0};
    bool ok = true;
    lv_buf_set(&path, self->prefix);
    while (ok && names.size) {
        path.size = self->prefix.size;
        lv_buf_add(&path, take_name(&names));
        const char *name = lv_buf_cstr(&path) + self->prefix.size;
        struct stat status;
        if (fstatat(dirfd(self->directory), name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            ok = errno == ENOENT;
            continue;
        }
        lv_local_pack(&self->request->data, dirfd(self->directory), name, lv_buf_str(&path), &status);
        if (S_ISDIR(status.st_mode) && !self->request->list.delimiter)
            lv_buf_printf(&self->subdirectories, "/%s", name);
    }
    lv_buf_release(&path);
    return ok;
}

/* In the order of their inodes, in which a disk examines files, and later deletes them, fastest. */
static bool list_page(visit *self, lv_str token, bool has_company)
{
    lv_buf part = {0};
    bool ok = read_names(self, token);
    size_t count = self->names.count;
    bool in_parts =
        self->request->list.in_parts && count > PART_NAMES && (!has_company || self->next_token.size);
    if (count)
        qsort(self->names.items, count, sizeof(named), by_inode);
    for (size_t first = 0; ok && first < count; first += PART_NAMES) {
        part.size = 0;
        for (size_t i = first; i < LV_MIN(first + PART_NAMES, count); i++) {
            lv_buf_add_byte(&part, '/');
            lv_buf_add(&part, self->names.items[i].text);
        }
        if (in_parts)
            add_part(self->request, self->prefix, lv_buf_str(&part));
        else
            ok = examine(self, lv_buf_str(&part));
    }
    lv_buf_release(&part);
    return ok;
}

/* The request's own directory, or one below it. Adds the number of names that it has read to *read. */
static bool list_directory(lv_local_cursor *cursor, lv_request *request, lv_str prefix, size_t *read)
{
    const char *name = lv_local_cursor_seek(cursor, prefix, false);
    int fd = name ? openat(cursor->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return lv_local_code(errno) == LV_NOT_FOUND || lv_local_fail(cursor->root, prefix, &request->error);
    visit self = {request, prefix, .directory = lv_allocated(fdopendir(fd))};
    bool is_below = prefix.size > request->path.size;
    lv_str token = is_below ? LV_STR("") : request->list.token;
    bool ok =
        (lv_str_starts(token, LV_STR("/")) ? examine(&self, token) : list_page(&self, token, is_below)) ||
        lv_local_fail(cursor->root, prefix, &request->error);
    add_directory_parts(request, prefix, lv_buf_str(&self.subdirectories), PART_DIRECTORIES);
    if (!is_below)
        lv_buf_set(&request->next_token, lv_buf_str(&self.next_token));
    else if (self.next_token.size)
        add_part(request, prefix, lv_buf_str(&self.next_token));
    *read += self.names.count;
    closedir(self.directory);
    free(self.names.items);
    lv_arena_release(&self.arena);
    lv_buf_release(&self.next_token);
    lv_buf_release(&self.subdirectories);
    return ok;
}

/* Lists a page's worth, and hands the rest back in parts of as many directories as that took. */
static bool list_subdirectories(lv_local_cursor *cursor, lv_request *request, lv_str names)
{
    lv_buf prefix = {0};
    size_t listed = 0, read = 0;
    bool ok = true;
    for (; ok && names.size && read < LV_LOCAL_PAGE; listed++) {
        lv_buf_set(&prefix, request->path);
        lv_buf_add(&prefix, take_name(&names));
        lv_buf_add_byte(&prefix, '/');
        ok = list_directory(cursor, request, lv_buf_str(&prefix), &read);
    }
    add_directory_parts(request, request->path, names, listed);
    lv_buf_release(&prefix);
    return ok;
}

bool lv_local_list(lv_local_cursor *cursor, lv_request *request)
{
    const lv_list_options *list = &request->list;
    if (lv_str_base_name(request->path).size || (list->delimiter ? list->delimiter != '/' : !list->in_parts))
        return lv_fail(&request->error, LV_FAILED, "a local disk lists one whole directory at a time");
    lv_str token = list->token;
    return lv_str_take_prefix(&token, LV_STR(SUBDIRECTORIES))
               ? list_subdirectories(cursor, request, token)
               : list_directory(cursor, request, request->path, &(size_t){0});
}
