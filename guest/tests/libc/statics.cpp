// What C++ asks of the library: constructors and destructors in order, guarded statics, new and delete.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct Noisy {
    const char *name;
    explicit Noisy(const char *name) : name(name) {
        usleep(2000);
        printf("+%s\n", name);
    }
    ~Noisy() { printf("-%s\n", name); }
};

static Noisy first("first"), second("second");

static void *race(void *) {
    static Noisy once("once");
    return &once;
}

static void *own(void *name) {
    thread_local Noisy local(static_cast<const char *>(name));
    return &local;
}

int main() {
    pthread_t threads[4];
    for (auto &thread : threads) pthread_create(&thread, nullptr, race, nullptr);
    for (auto thread : threads) pthread_join(thread, nullptr);
    pthread_create(threads, nullptr, own, const_cast<char *>("thread"));
    pthread_join(threads[0], nullptr);
    own(const_cast<char *>("main"));
    delete[] new Noisy[1]{Noisy("array")};
}
