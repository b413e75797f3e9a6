// Loads and unloads plugin.cpp, none of whose threads may outlive its code.

#include <dlfcn.h>
#include <filesystem>
#include <iostream>
#include <thread>

int main(int /*argc*/, char** argv) {
  const auto threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  for (int round = 0; round < 20; ++round) {
    void* const plugin = dlopen(argv[1], RTLD_NOW);
    const bool has_run = plugin != nullptr &&
                         reinterpret_cast<int (*)()>(dlsym(plugin, "count_blocks"))() == 64 &&
                         threads() > 1;
    if (has_run) dlclose(plugin);
    // The system lists a thread for a moment after it was joined.
    for (int wait = 0; wait < 100 && threads() > 1; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!has_run || dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != nullptr || threads() > 1) {
      std::cerr << "round " << round
                << ": the plugin did not run, or it or its threads are still there\n";
      return 1;
    }
  }
  return 0;
}
