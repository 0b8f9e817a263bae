/* A module that the title links. */
#include "errors.h"

Failure::Failure(const std::string &what, int tag) : runtime_error(what) { this->tag = tag; }
Failure::~Failure() = default;
Tagged::~Tagged() = default;

thread_local int Cleanup::count;

[[gnu::noinline]] void descend(int depth, const std::function<void()> &innermost) {
    Cleanup cleanup;
    depth > 1 ? descend(depth - 1, innermost) : innermost();
}
