/* Requests to devices. */
#pragma once

#include <sys/cdefs.h>

__BEGIN_DECLS

int ioctl(int fd, unsigned long request, ...);

__END_DECLS
