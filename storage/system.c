#include "storage/system.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t lv_wall_ms(void)
{
    return clock_ms(CLOCK_REALTIME);
}

int64_t lv_monotonic_ms(void)
{
    return clock_ms(CLOCK_BOOTTIME);
}

void lv_sleep_ms(int64_t ms)
{
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void lv_random_bytes(void *bytes, size_t size)
{
    for (char *out = bytes; size > 0;) {
        ssize_t got = getrandom(out, size, 0);
        assert(got > 0 || errno == EINTR);
        if (got > 0) {
            out += got;
            size -= (size_t)got;
        }
    }
}

size_t lv_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

void lv_prepare_process(void)
{
#ifdef __GLIBC__
    /* Pages and batches, of up to 1 MiB, are reused: mapping each afresh costs a fifth of a run's CPU time.
     * Left to itself, glibc would go on raising both limits, and keep far more. */
    enum { LARGEST_REUSED = 1100 << 10 };
    mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED);
    mallopt(M_TRIM_THRESHOLD, LARGEST_REUSED);
#endif
    /* Under another allocator, such as a sanitizer's, the first trim sets glibc's up. Two threads that do so
     * at once crash. */
    lv_return_free_memory();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Read-only, so that writing to a closed standard output still fails and is reported. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            _exit(1);
}

void lv_return_free_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
