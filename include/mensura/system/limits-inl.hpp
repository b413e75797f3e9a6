#pragma once

#include <mensura/system/cgroup.hpp>

namespace mensura::detail {

MENSURA_FUNC int default_thread_count() { return threads_within(cgroup_limits()); }

MENSURA_FUNC AvailableMemory available_memory() { return memory_within(cgroup_limits()); }

}  // namespace mensura::detail
