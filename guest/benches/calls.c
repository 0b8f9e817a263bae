#include <pthread.h>

#include "bench.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int turn;

__attribute__((noinline)) static pthread_t plain(void) { return 0; }

static void play(int side) {
    pthread_mutex_lock(&mutex);
    while (turn != side) pthread_cond_wait(&changed, &mutex);
    turn = !side;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
}

static void *opponent(void *unused) {
    for (int i = 0; i < 10 * 2000; i++) play(1);
    return unused;
}

int main(void) {
    /* This comes first because glibc skips its atomic instructions until a process has had a second thread. */
    pthread_t thread;
    pthread_create(&thread, NULL, opponent, NULL);
    MEASURE("ping-pong", 10, 2000, play(0));
    pthread_join(thread, NULL);

    MEASURE("sleep", 5, 100, nanosleep(&(struct timespec){0, 300000}, NULL));

    pthread_t (*volatile local)(void) = plain, (*volatile imported)(void) = pthread_self;
    MEASURE("plain", 100, 50000, local());
    MEASURE("call", 100, 50000, imported());
    MEASURE("mutex", 100, 50000, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)));
}
