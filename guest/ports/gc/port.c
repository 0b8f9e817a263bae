/* Stops threads as Unity's copy of the collector does: an exception suspends each, and a semaphore lets it go. */
#include <semaphore.h>

enum { EXCEPTION = 30 };

typedef struct Sleeper {
    pthread_t thread;
    sem_t released;
    struct Sleeper *next;
} Sleeper;

static struct sigaction on_suspend;
/* Only the thread that stops the world removes any, and only once all have been added. */
static Sleeper *_Atomic sleepers;
static _Thread_local Sleeper *own;

static void handle(int exception, void *context) {
    Sleeper sleeper = {pthread_self(), .next = sleepers};
    sem_init(&sleeper.released, 0, 0);
    while (!__c11_atomic_compare_exchange_weak(&sleepers, &sleeper.next, &sleeper, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {}
    own = &sleeper;
    on_suspend.sa_sigaction(SIG_SUSPEND, NULL, context);
    sem_destroy(&sleeper.released);
}

int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
    if (signal != SIG_SUSPEND) return 0;
    on_suspend = *action;
    return sceKernelInstallExceptionHandler(EXCEPTION, handle);
}

int sigsuspend(const sigset_t *mask) { return sem_wait(&own->released); }

int pthread_kill(pthread_t thread, int signal) {
    if (signal == SIG_SUSPEND) return sceKernelRaiseException(thread, EXCEPTION) & 0xffff;
    for (Sleeper **link = (Sleeper **)&sleepers; *link; link = &(*link)->next) {
        Sleeper *sleeper = *link;
        if (sleeper->thread != thread) continue;
        *link = sleeper->next;
        return sem_post(&sleeper->released);
    }
    return ESRCH;
}

char *port_stack_top(void) {
    ScePthreadAttr attributes;
    void *lowest;
    size_t size;
    scePthreadAttrInit(&attributes);
    scePthreadAttrGet(scePthreadSelf(), &attributes);
    scePthreadAttrGetstack(&attributes, &lowest, &size);
    scePthreadAttrDestroy(&attributes);
    return (char *)lowest + size;
}
