/* A title that needs every kind of import. */
#include <pthread.h>
#include <stdio.h>

extern int shared_number;
extern __thread int shared_per_thread;
int shared_function(void);
__attribute__((weak)) int nobody_provides(void);
int known_by_nid(void) __asm__("__nid_23LRUSvYu1M#libSceAgc");

int *volatile pointer = &shared_number;

int main(int argc, char **argv) {
    if (argc > 100) return known_by_nid() + (nobody_provides != 0) + (pthread_self() != 0);
    printf("%d\n", shared_function() + shared_per_thread + *pointer);
}
