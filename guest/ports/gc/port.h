/* Fits the collector's FreeBSD configuration to the console. This comes before each of its sources. */
#pragma once

#include <sce/kernel.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The collector's signals become the console's exceptions, in port.c. */
#define sigaction(signal, action, old) port_sigaction(signal, action, old)
#define sigsuspend port_sigsuspend
#define pthread_kill port_pthread_kill

int port_sigaction(int, const struct sigaction *, struct sigaction *);
int sigsuspend(const sigset_t *), pthread_kill(pthread_t, int);
char *port_stack_top(void);
