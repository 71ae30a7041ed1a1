/* The command that settles an ambiguous folder, quoted for a POSIX shell. */
#include "io/capture/layout.h"

#include <stdio.h>
#include <string.h>

typedef struct line {
    char text[sizeof(osw_error)];
    size_t length; /* counts what did not fit too */
} line;

static void put(line *out, const char *text, size_t length) {
    if (out->length + length < sizeof out->text) {
        memcpy(out->text + out->length, text, length);
    }
    out->length += length;
}

static void put_text(line *out, const char *text) { put(out, text, strlen(text)); }

static void put_word(line *out, const char *word, bool is_path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    put_text(out, is_path && word[0] == '-' ? " ./" : " ");
    if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
        put_text(out, word);
        return;
    }
    put_text(out, "'");
    for (; *word != '\0'; word++) {
        *word == '\'' ? put_text(out, "'\\''") : put(out, word, 1);
    }
    put_text(out, "'");
}

/* The inputs follow the program and its command, and come before the options. */
static void put_command(line *out, const osw_search *search, const osw_paths *inputs) {
    const char *const *word = search->options->command;
    put_text(out, word != NULL ? "run:" : "give these arguments:");
    for (; word != NULL && *word != NULL && **word != '-'; word++) {
        put_word(out, *word, false);
    }
    for (int32_t i = 0; i < inputs->count; i++) {
        put_word(out, inputs->items[i], true);
    }
    if (search->rig_path != NULL) {
        put_text(out, " --rig");
        put_word(out, search->rig_path, true);
    }
    for (; word != NULL && *word != NULL; word++) {
        put_word(out, *word, false);
    }
}

osw_status osw_refuse_ambiguous(const osw_search *search, const char *folder,
                                const osw_paths *choices, const osw_paths *inputs) {
    char names[200];
    line out = {0};
    put_text(&out, folder);
    put_text(&out, ": the cameras' images could be any of ");
    put_text(&out, osw_paths_describe(choices, names, sizeof names));
    const int cause_length = (int)out.length;
    put_text(&out, "; for the first, ");
    put_command(&out, search, inputs);
    if (out.length >= sizeof out.text) { /* part of a command is worse than none */
        return OSW_FAIL(search->error, OSW_FILE_ERROR,
                        "%.*s; give the right ones as the inputs, with --rig FILE", cause_length,
                        out.text);
    }
    return OSW_FAIL(search->error, OSW_FILE_ERROR, "%s", out.text);
}
