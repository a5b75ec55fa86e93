#include "describe.h"

#include "coordinator/cli/args.h"
#include "worker/help.h"

#include <stdio.h>

/* As text, whatever a line starts with. */
static void put(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escaped = *text == '\\'   ? "\\e"
                              : *text == '-'  ? "\\-"
                              : *text == '\'' ? "\\(aq"
                              : *text == '`'  ? "\\(ga"
                              : *text == '\n' ? "\n\\&"
                                              : NULL;
        if (escaped)
            fputs(escaped, stdout);
        else
            putchar(*text);
    }
}

static void put_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put(text);
    fputs(after, stdout);
}

static void put_option(const lv_option *option)
{
    put_between(".TP\n\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        put_between(" \\fI", option->value, "\\fR");
    put_between("\n", option->help, option->repeatable ? "; may be repeated\n" : "\n");
    if (option->from_environment) {
        lv_buf variable = {0};
        lv_option_add_variable(option, &variable);
        printf("[\\fB%s\\fR]\n", lv_buf_cstr(&variable));
        lv_buf_release(&variable);
    }
}

static void put_command(const lv_command *command)
{
    put_between(".SS \"lakevac ", command->name, " ");
    put_between("", command->operands, "\"\n");
    put_between("", command->description, "\n");
    const lv_option *option;
    for (size_t i = 0; (option = lv_command_option(command, i)) && option != lv_common_options; i++)
        put_option(option);
    put_between(".PP\nExamples:\n.PP\n.RS\n.EX\n", command->examples, "\n.EE\n.RE\n");
}

void write_manual(void)
{
    puts(".TH LAKEVAC 1 \"\" \"lakevac " LAKEVAC_VERSION
         "\"\n.SH NAME\nlakevac \\- garbage collector for Delta Lake and Iceberg tables\n"
         ".SH SYNOPSIS\n.B lakevac\n.I COMMAND\n[\\fIOPTIONS\\fR]\n.SH \"OPTIONS OF EVERY COMMAND\"");
    for (const lv_option *option = lv_common_options; option->name; option++)
        put_option(option);
    puts(".SH COMMANDS");
    for (const lv_command *const *command = lv_commands; *command; command++)
        put_command(*command);
    puts(".SH \"EXIT STATUS\"\n0 done; 1 failed; 2 wrong usage; 3 refused for safety; 4 stopped early, and "
         "resumable.\n"
         ".SH \"SEE ALSO\"\n.BR lakevac\\-worker (1)");
}

void write_worker_manual(void)
{
    puts(".TH LAKEVAC\\-WORKER 1 \"\" \"lakevac " LAKEVAC_VERSION
         "\"\n.SH NAME\nlakevac\\-worker \\- lists and deletes files for lakevac");
    put_between(".SH DESCRIPTION\n.EX\n", lv_worker_help, "\n.EE\n.SH \"SEE ALSO\"\n.BR lakevac (1)\n");
}
