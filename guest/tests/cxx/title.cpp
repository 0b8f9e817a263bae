/* Throws across modules and threads, on a libc.prx of its own. */
#include <sce/kernel.h>

#include <cassert>
#include <cstdio>
#include <future>
#include <thread>
#include <vector>

#include "errors.h"

template <class Error, class Body> static Error caught(Body body) {
    try {
        body();
    } catch (const Error &error) {
        return error;
    }
    std::abort();
}

template <class Function> static Function *find(SceKernelModule module, const char *name) {
    void *address = nullptr;
    assert(sceKernelDlsym(module, name, &address) == 0);
    return reinterpret_cast<Function *>(address);
}

static void use_loaded_module() {
    /* These threads are older than the module, and its exceptions pass from them to this one. */
    std::promise<void (*)(int)> loaded;
    std::shared_future<void (*)(int)> fail = loaded.get_future();
    std::vector<std::future<void>> results;
    std::vector<std::thread> threads;
    for (int tag = 1; tag <= 4; tag++) {
        std::packaged_task<void()> task([=] {
            for (int round = 1; round <= 50; round++) {
                assert(caught<Tagged>([&] { fail.get()(tag * round); }).tag == tag * round);
                assert(Cleanup::count == 3 * round);
            }
            fail.get()(-tag);
        });
        results.push_back(task.get_future());
        threads.emplace_back(std::move(task));
    }
    SceKernelModule module = sceKernelLoadStartModule("/app0/sce_module/loaded.prx", 0, nullptr, 0, nullptr, nullptr);
    loaded.set_value(find<void(int)>(module, "fail"));
    for (int tag = 1; tag <= 4; tag++) {
        std::string what = caught<Failure>([&] { results[tag - 1].get(); }).what();
        assert(what.ends_with("inline: " + std::to_string(-tag)));
        threads[tag - 1].join();
    }
    try {
        find<void(void (*)())>(module, "wrap")([] { (void)std::vector<int>().at(0); });
    } catch (const std::logic_error &outer) {
        std::printf("%s %s\n", outer.what(), caught<std::out_of_range>([&] { std::rethrow_if_nested(outer); }).what());
    }
    assert(sceKernelStopUnloadModule(module, 0, nullptr, 0, nullptr, nullptr) == 0);
}

int main(int argc, char **) {
    if (argc > 1) descend(2, [] { throw Failure("nobody catches this", 0); });
    assert(caught<int>([] { descend(50, [] { throw 7; }); }) == 7 && Cleanup::count == 50);
    caught<std::bad_alloc>([] { std::printf("%p", operator new(size_t(1) << 40)); });
    caught<std::bad_cast>([] { (void)dynamic_cast<Failure &>(*std::make_unique<Tagged>()); });
    use_loaded_module();
    use_loaded_module();
    std::printf("%.3f\n", 2.0 / 3);
}
