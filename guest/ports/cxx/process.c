/* Starts and ends the process and its threads, through the kernel's hooks for a C library. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void _sceKernelSetThreadDtors(void (*)(void)), _sceKernelRtldSetApplicationHeapAPI(void *const *functions);
void _sceKernelRtldThreadAtexitIncrement(void *module), _sceKernelRtldThreadAtexitDecrement(void *module);
__dead2 void sceKernelDebugRaiseException(unsigned code, uint64_t);

typedef struct Handler {
    struct Handler *next;
    void (*function)(void *);
    void *argument, *module;
} Handler;

static pthread_mutex_t lock;
static Handler *at_exit;
static _Thread_local Handler *at_thread_exit;

static int push(Handler **list, Handler handler) {
    Handler *copy = malloc(sizeof handler);
    if (!copy) return -1;
    pthread_mutex_lock(&lock);
    handler.next = *list;
    *(*list = copy) = handler;
    pthread_mutex_unlock(&lock);
    return 0;
}

/* Takes the latest handler of a module, or with none of any. */
static Handler *pop(Handler **list, void *module) {
    pthread_mutex_lock(&lock);
    while (*list && module && (*list)->module != module) list = &(*list)->next;
    Handler *handler = *list;
    if (handler) *list = handler->next;
    pthread_mutex_unlock(&lock);
    return handler;
}

int __cxa_atexit(void (*function)(void *), void *argument, void *module) {
    return push(&at_exit, (Handler){NULL, function, argument, module});
}

void __cxa_finalize(void *module) {
    for (Handler *handler; (handler = pop(&at_exit, module)); free(handler)) handler->function(handler->argument);
}

int __cxa_thread_atexit(void (*function)(void *), void *argument, void *module) {
    _sceKernelRtldThreadAtexitIncrement(module);
    return push(&at_thread_exit, (Handler){NULL, function, argument, module});
}

static void end_thread(void) {
    for (Handler *handler; (handler = pop(&at_thread_exit, NULL)); free(handler)) {
        handler->function(handler->argument);
        _sceKernelRtldThreadAtexitDecrement(handler->module);
    }
}

void _init_env(void *arguments) {
    static void *const heap[10] = {malloc, free, calloc};
    _sceKernelRtldSetApplicationHeapAPI(heap);
    _sceKernelSetThreadDtors(end_thread);
}

int atexit(void (*function)(void)) { return __cxa_atexit((void (*)(void *))function, NULL, NULL); }
void abort(void) { sceKernelDebugRaiseException(0xa002000b, 0); }

void exit(int status) {
    end_thread();
    __cxa_finalize(NULL);
    _exit(status);
}
