/* libc++ names this type even when it converts no text. */
#pragma once

typedef struct {
    long long state[16];
} mbstate_t;
