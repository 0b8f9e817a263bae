/* Facts about the system, by number or by name. */
#pragma once

#include <sys/types.h>

__BEGIN_DECLS

#define CTL_KERN 1
#define CTL_HW 6
#define HW_NCPU 3

int sysctl(const int *name, unsigned length, void *value, size_t *size, const void *new_value, size_t new_size);
int sysctlbyname(const char *name, void *value, size_t *size, const void *new_value, size_t new_size);

__END_DECLS
