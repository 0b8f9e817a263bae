/* What the title and its modules throw at each other. */
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

struct Tagged {
    virtual ~Tagged();
    int tag = 0;
};

/* Catching it as its second base moves the pointer. Modules do not merge their copies of a type's information, so
   both types keep theirs in the linked module. */
struct Failure : std::runtime_error, Tagged {
    Failure(const std::string &what, int tag);
    ~Failure() override;
};

/* Counts the frames that an exception has cleaned up on this thread. */
struct Cleanup {
    static thread_local int count;
    ~Cleanup() { count++; }
};

/* Calls `innermost` below `depth` frames of the linked module. */
void descend(int depth, const std::function<void()> &innermost);
