#include "describe.h"

#include "coordinator/cli/command.h"

#include <stdio.h>

/* Both shells share one function: given the words so far, it prints those that may come next. */
static void put_candidates_function(void)
{
    puts("_lakevac_candidates() {\n    case \"$1 \" in");
    for (const lv_command *const *command = lv_commands; *command; command++) {
        printf("    '%s '*) echo", (*command)->name);
        const lv_option *option;
        for (size_t i = 0; (option = lv_command_option(*command, i)); i++)
            printf(" --%s", option->name);
        puts(" ;;");
    }
    fputs("    *)\n        local name before=\"${1:+$1 }\"\n        for name in", stdout);
    for (const lv_command *const *command = lv_commands; *command; command++)
        printf(" '%s'", (*command)->name);
    puts("; do\n"
         "            [[ $name == \"$before\"* ]] || continue\n"
         "            name=${name#\"$before\"}\n"
         "            echo \"${name%% *}\"\n"
         "        done\n"
         "        ;;\n    esac\n}\n");
}

void write_bash_completion(void)
{
    puts("# shellcheck shell=bash");
    put_candidates_function();
    puts("_lakevac() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} candidates\n"
         "    candidates=$(_lakevac_candidates \"${COMP_WORDS[*]:1:COMP_CWORD-1}\")\n"
         "    COMPREPLY=()\n"
         "    if [[ $word == -* || $candidates != -* ]]; then\n"
         "        mapfile -t COMPREPLY < <(compgen -W \"$candidates\" -- \"$word\")\n"
         "    fi\n"
         "}\n\ncomplete -o default -F _lakevac lakevac");
}

void write_zsh_completion(void)
{
    puts("#compdef lakevac\n");
    put_candidates_function();
    puts("local candidates=$(_lakevac_candidates \"${words[2,CURRENT-1]}\")\n"
         "if [[ ${words[CURRENT]} == -* || $candidates != -* ]]; then\n"
         "    compadd -- ${=candidates}\n"
         "else\n    _files\nfi");
}
