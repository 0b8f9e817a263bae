/* A title for a debugger to stop, look into and change. */
#include <pthread.h>
#include <sce/kernel.h>
#include <semaphore.h>
#include <stdio.h>

volatile int status = 1, spinning;
static sem_t started, released;

int triple(int value) { return 3 * value; }

static void *sleeper(void *unused) {
    sem_post(&started);
    sem_wait(&released);
    return NULL;
}

static void *spinner(void *unused) {
    for (spinning = 1; spinning;) {}
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1) *(volatile int *)8 = 0;
    pthread_t threads[2];
    sem_init(&started, 0, 0);
    sem_init(&released, 0, 0);
    pthread_create_name_np(&threads[0], NULL, sleeper, NULL, "sleeper");
    pthread_create_name_np(&threads[1], NULL, spinner, NULL, "spinner");
    sem_wait(&started);
    while (!spinning) sceKernelUsleep(1000);
    sceKernelUsleep(100000);
    int result = triple(5);
    printf("%d\n", result);
    sceKernelLoadStartModule("/app0/sce_module/one.prx", 2, "ab", 0, NULL, NULL);
    sem_post(&released);
    spinning = 0;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    return status;
}
