/* What each platform gives game.c, beside doomgeneric's DG_ functions. */
#pragma once

#include <stdint.h>

uint32_t platform_milliseconds(void);
void platform_sleep(uint32_t milliseconds);
