/* Links to `ping`, which is in a cycle with `pong`, and loads two plug-ins while a thread runs. */
#include "../expect.h"

int ping(int), late(void);
extern _Thread_local long ping_local;
extern int ping_data, *pong_pointer;

static long (*_Atomic bump)(void);

static void *older_than_the_plugin(void *unused) {
    UNTIL(bump);
    CHECK(bump() == 101 && bump() == 102 && ping_local == 5);
    return unused;
}

static void *symbol(SceKernelModule module, const char *name) {
    void *address;
    OK(sceKernelDlsym(module, name, &address));
    return address;
}

int main(void) {
    puts("main");
    CHECK(ping(10) == 10 && ping_local == 5 + 6 && pong_pointer == &ping_data + 1);
    pthread_t thread = spawn(older_than_the_plugin, NULL);

    int result;
    FAILS(sceKernelLoadStartModule("/app0/absent.prx", 0, NULL, 0, NULL, NULL), ENOENT);
    SceKernelModule one = sceKernelLoadStartModule("/app0/SCE_MODULE/One.PRX", 3, "ab", 0, NULL, &result);
    CHECK(one > 0 && result == 3);
    EXPECT(sceKernelLoadStartModule("/app0/sce_module/one.prx", 0, NULL, 0, NULL, NULL), one);
    SceKernelModule two = sceKernelLoadStartModule("/app0/sce_module/two.prx", 3, "cd", 0, NULL, NULL);
    EXPECT(((int (*)(void))symbol(one, "identify"))(), 1);
    EXPECT(((int (*)(void))symbol(two, "identify"))(), 2);
    FAILS(sceKernelDlsym(one, "ping", &(void *){0}), ESRCH);
    EXPECT(late(), 2);
    bump = symbol(one, "bump");
    OK(join(thread));
    EXPECT(bump(), 101);

    CHECK(!sceKernelStopUnloadModule(one, 0, NULL, 0, NULL, NULL) && bump() == 102);
    CHECK(!sceKernelStopUnloadModule(one, 0, NULL, 0, NULL, &result) && result == 77);
    FAILS(sceKernelDlsym(one, "bump", &(void *){0}), ESRCH);
    /* Loading it again gives it fresh variables, and the room that it had. */
    for (int i = 0; i < 20; i++) {
        one = sceKernelLoadStartModule("/app0/sce_module/one.prx", 0, NULL, 0, NULL, NULL);
        EXPECT(((long (*)(void))symbol(one, "bump"))(), 101);
        OK(sceKernelStopUnloadModule(one, 0, NULL, 0, NULL, NULL));
    }
}
