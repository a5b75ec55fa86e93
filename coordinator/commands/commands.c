#include "coordinator/commands/commands.h"

/* In the order of --help. */
/* clang-format off */
const lv_command *const lv_commands[] = {
    &lv_command_vacuum,
    &lv_command_apply,
    &lv_command_expire_snapshots,
    &lv_command_remove_orphans,

    &lv_command_keygen,
    NULL,
};
/* clang-format on */
