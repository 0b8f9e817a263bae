#include "expect.h"

static _Thread_local long own = 41;
static _Thread_local char aligned[3] __attribute__((aligned(32)));
static _Atomic int destroyed, cleaned, started, initialised;
static pthread_key_t key;

static void destroy(void *value) {
    destroyed++;
    if ((long)value > 1) pthread_setspecific(key, (char *)value - 1);
}

static void *describe(void *expected_size) {
    ScePthreadAttr attr;
    char *lowest, name[32];
    size_t size;
    int priority;
    OK(scePthreadAttrInit(&attr));
    OK(scePthreadAttrGet(scePthreadSelf(), &attr));
    OK(scePthreadAttrGetstack(&attr, (void **)&lowest, &size));
    CHECK(size == (size_t)expected_size && lowest < name && name < lowest + size);
    OK(scePthreadGetprio(scePthreadSelf(), &priority));
    OK(scePthreadGetname(scePthreadSelf(), name));
    OK(strcmp(name, "worker"));
    CHECK(own++ == 41 && (uintptr_t)aligned % 32 == 0 && errno == 0 && !pthread_getspecific(key));
    OK(pthread_setspecific(key, (void *)3));
    return (void *)(long)priority;
}

static void attributes(void) {
    static char supplied[1 << 16] __attribute__((aligned(16)));
    ScePthreadAttr attr;
    ScePthread thread;
    size_t size;
    void *address;
    own = errno = 7;
    OK(pthread_key_create(&key, destroy));
    OK(scePthreadAttrInit(&attr));
    OK(scePthreadAttrGetstacksize(&attr, &size));
    OK(scePthreadAttrGetstackaddr(&attr, &address));
    CHECK(size == 64 << 10 && !address);
    OK(scePthreadCreate(&thread, &attr, describe, (void *)size, "worker"));
    EXPECT(join(thread), 700);
    EXPECT(destroyed, 3);
    FAILS(scePthreadJoin(thread, NULL), ESRCH);
    EXPECT(pthread_join(pthread_self(), NULL), EDEADLK);

    FAILS(scePthreadAttrSetstacksize(&attr, 1), EINVAL);
    EXPECT(pthread_attr_setschedparam(&attr, &(struct sched_param){1}), EINVAL);
    OK(scePthreadAttrSetinheritsched(&attr, PTHREAD_EXPLICIT_SCHED));
    OK(scePthreadAttrSetschedparam(&attr, &(struct sched_param){720}));
    OK(scePthreadAttrSetstack(&attr, supplied, sizeof supplied));
    OK(scePthreadCreate(&thread, &attr, describe, (void *)sizeof supplied, "worker"));
    EXPECT(join(thread), 720);
    CHECK(own == 7 && errno == 7);
    OK(scePthreadAttrDestroy(&attr));
    FAILS(scePthreadAttrDestroy(&attr), EINVAL);
}

static void keys(void) {
    pthread_key_t many[2000];
    for (long i = 0; i < 2000; i++) CHECK(!pthread_key_create(&many[i], NULL) && !pthread_setspecific(many[i], &many[i]));
    OK(pthread_key_delete(many[5]));
    EXPECT(pthread_setspecific(many[5], many), EINVAL);
    OK(pthread_key_create(&many[5], NULL));
    CHECK(!pthread_getspecific(many[5]) && pthread_getspecific(many[1999]) == &many[1999]);
}

static void clean(void *amount) { cleaned = cleaned * 10 + (long)amount; }

static int exit_while_comparing(const void *a, const void *b) { pthread_exit((void *)(long)(a != b)); }

static void *exit_in_callback(void *unused) {
    pthread_cleanup_push(clean, (void *)2);
    pthread_cleanup_push(clean, (void *)1);
    qsort((int[]){2, 1}, 2, sizeof(int), exit_while_comparing);
    pthread_cleanup_pop(0);
    pthread_cleanup_pop(0);
    return unused;
}

static void *until_cancelled(void *spin) {
    if (spin) OK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL));
    pthread_cleanup_push(clean, (void *)3);
    started++;
    while (spin) __asm__ volatile("pause");
    sleep(1000);
    pthread_cleanup_pop(0);
    return NULL;
}

static void endings(void) {
    EXPECT(join(spawn(exit_in_callback, NULL)), 1);
    EXPECT(cleaned, 12);
    for (long spin = 0; spin < 2; spin++) {
        pthread_t thread = spawn(until_cancelled, (void *)spin);
        UNTIL(started == spin + 1);
        OK(pthread_cancel(thread));
        EXPECT(join(thread), PTHREAD_CANCELED);
    }
    EXPECT(cleaned, 1233);
}

static void initialise(void) {
    sceKernelUsleep(5000);
    initialised++;
}

static void *race_to_initialise(void *once) {
    OK(pthread_once(once, initialise));
    return (void *)(long)initialised;
}

static void *outlive(void *unused) {
    sceKernelUsleep(20000);
    puts("outlived the first thread");
    fflush(stdout);
    return unused;
}

int main(void) {
    attributes();
    keys();
    endings();

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_t crowd[500];
    for (int i = 0; i < 500; i++) crowd[i] = spawn(race_to_initialise, &once);
    for (int i = 0; i < 500; i++) EXPECT(join(crowd[i]), 1);

    OK(pthread_detach(spawn(outlive, NULL)));
    pthread_exit(NULL);
}
