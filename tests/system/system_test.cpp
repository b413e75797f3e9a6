#include <mensura/system/cgroup.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

#ifndef _WIN32  // Its file names cannot hold colons.
namespace {

/// A made-up /proc/self, whose mounts lie in the same folder.
struct FakeProcess {
  TemporaryFolder folder;

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder / name).parent_path());
    static_cast<void>(folder.write(name, text));
  }

  [[nodiscard]] std::string mount(const std::string& root, const std::string& name,
                                  const std::string& type_and_options) const {
    return "40 36 0:36 " + root + ' ' + (folder / name).string() + " rw shared:9 - " +
           type_and_options + '\n';
  }

  [[nodiscard]] detail::CgroupLimits limits() const {
    return detail::read_cgroup_limits((folder / "").string());
  }
};

}  // namespace

TEST_CASE("The limits of version 2 cgroups are the tightest on the way to the root") {
  const FakeProcess process;
  CHECK_FALSE(process.limits().cores);
  process.write("cgroup", "0::/pods/a:b/app\n");
  process.write("mountinfo", process.mount("/", "other", "tmpfs tmpfs rw") +
                                 process.mount("/", "v2", "cgroup2 cgroup2 rw"));
  process.write("v2/pods/a:b/app/cpu.max", "max 100000\n");
  process.write("v2/pods/a:b/app/memory.max", "max\n");
  CHECK_FALSE(process.limits().cores);
  CHECK_FALSE(process.limits().bytes);
  process.write("v2/pods/a:b/cpu.max", "250000 100000\n");
  process.write("v2/pods/cpu.max", "800000 100000\n");
  process.write("v2/memory.max", "1073741824\n");
  process.write("v2/pods/elsewhere/memory.max", "4096\n");
  CHECK(process.limits().cores == 2.5);
  CHECK(process.limits().bytes == 0x1p30);
}

TEST_CASE("The limits of version 1 cgroups are found, also where a container mounts its own") {
  const FakeProcess process;
  process.write("cgroup", "5:cpuset:/x\n4:memory:/jobs/7\n2:cpu,cpuacct:/docker/ab\n0::/\n");
  process.write("mountinfo", process.mount("/docker/ab", "cpu", "cgroup cgroup rw,cpu,cpuacct") +
                                 process.mount("/", "memory", "cgroup cgroup rw,memory"));
  process.write("cpu/cpu.cfs_quota_us", "-1\n");
  process.write("cpu/cpu.cfs_period_us", "100000\n");
  process.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  process.write("memory/jobs/7/memory.limit_in_bytes", "536870912\n");
  process.write("memory/x/memory.limit_in_bytes", "4096\n");
  CHECK_FALSE(process.limits().cores);
  CHECK(process.limits().bytes == 0x1p29);
  process.write("cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(process.limits().cores == 0.5);
}
#endif

TEST_CASE("The default thread count respects a quota and the affinity mask") {
  const int unlimited = detail::threads_within({});
  CHECK(detail::threads_within({.cores = 0.5}) == 1);
  CHECK(detail::threads_within({.cores = 1.5}) == std::min(unlimited, 2));
#ifdef CPU_COUNT
  int pinned = 0;
  std::thread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) == 0) pinned = detail::threads_within({});
  }).join();
  CHECK(pinned == 1);
#endif
}

#ifdef __linux__
TEST_CASE("A memory limit leaves what the process does not yet use") {
  const double machine = detail::memory_within({}).bytes;
  const auto [bytes, source] = detail::memory_within({.bytes = machine});
  CHECK(bytes < machine);
  CHECK(bytes > machine - 0x1p32);
  CHECK(source.find("cgroup") != std::string_view::npos);
  CHECK(detail::memory_within({.bytes = 1}).bytes == 0);
}
#endif

}  // namespace mensura::test
