/* A module that the title loads and unloads while its threads run. */
#include <cstdio>

#include "errors.h"

static struct Lifetime {
    Lifetime() { std::puts("loaded"); }
    ~Lifetime() { std::puts("unloaded"); }
} lifetime;

extern "C" void fail(int tag) {
    static thread_local std::string text = "a thread-local text that is too long to be inline: ";
    descend(3, [&] { throw Failure(text + std::to_string(tag), tag); });
}

extern "C" void wrap(void (*callback)()) {
    try {
        callback();
    } catch (const std::exception &) {
        std::throw_with_nested(std::logic_error("wrapped"));
    }
}
