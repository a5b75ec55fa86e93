#include "core/base/library.h"

#include "core/base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void unavailable(const lv_library *library)
{
    fprintf(stderr, "error: this run needs %s, which cannot be loaded: %s\nInstall it and run again.\n",
            library->file, dlerror());
    _exit(LV_FAILED);
}

static void find_functions(lv_library *library)
{
    void *handle = dlopen(library->file, RTLD_LAZY);
    if (!handle)
        unavailable(library);
    for (size_t i = 0; library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            unavailable(library);
        memcpy((char *)library->functions + i * sizeof function, (void *)&function, sizeof function);
    }
}

void lv_library_load(lv_library *library)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (atomic_load(&library->loaded))
        return;
    pthread_mutex_lock(&lock);
    if (!atomic_load(&library->loaded))
        find_functions(library);
    atomic_store(&library->loaded, true);
    pthread_mutex_unlock(&lock);
}
