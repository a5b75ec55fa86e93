/* Commands and their options. Parsing, --help, the man pages and shell completion all read these tables. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buf.h"
#include "core/base/error.h"

/* Options come in groups: arrays that end with {0}, which several commands may share. */
typedef struct lv_option {
    const char *name;  /* without the dashes */
    const char *value; /* its placeholder in the help; NULL for a flag */
    const char *help;
    bool repeatable;
    bool from_environment; /* LAKEVAC_<NAME> stands in where it is not given */
} lv_option;

typedef struct lv_args lv_args;

typedef struct lv_command {
    const char *name;     /* one word, or two */
    const char *operands; /* as in the usage line */
    size_t min_operands, max_operands;
    const char *summary; /* a few words */
    const char *description;
    const char *examples; /* one a line */
    const lv_option *groups[16];
    /* The error's code is the exit status. Leave its message empty if all has been said. */
    bool (*run)(lv_args *args, lv_error *err);
} lv_command;

/* Both end with a null entry. Every command takes the common options. */
extern const lv_command *const lv_commands[];
extern const lv_option lv_common_options[];

/* The command's options and then the common ones; NULL after the last. */
const lv_option *lv_command_option(const lv_command *command, size_t index);

/* Runs one command line, less the program's name. Prints any error, and returns the exit status. */
int lv_dispatch(size_t count, const char *const *words);
