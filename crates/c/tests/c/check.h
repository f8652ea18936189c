// Checks that stop the program, and name the line.

#include <stdio.h>
#include <stdlib.h>

#include <hubsave.h>

#define CHECK(holds) check((holds), __FILE__, __LINE__, #holds)
#define OK(call) CHECK((call) == HUBSAVE_OK)
#define FAILS(call, status, words)                                                                 \
    CHECK((call) == (status) && strstr(hubsave_last_message(), words))

static inline void check(bool holds, const char *file, int line, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, what, hubsave_last_message());
    exit(1);
}

static inline bool is(hubsave_bytes bytes, const char *text) {
    return bytes.size == strlen(text) && !strcmp(bytes.data, text);
}

static inline void sync_number(hubsave_archive *ar, void *number) {
    hubsave_sync_i32(ar, "number", (int32_t *)number);
}
