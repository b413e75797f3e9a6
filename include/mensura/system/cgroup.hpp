#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include <mensura/core/version.hpp>

// The limits that Linux control groups, and so containers, put on this process. Both versions of
// the interface are read. Elsewhere the files are missing, and there is no limit.

namespace mensura::detail {

struct CgroupLimits {
  std::optional<double> cores{};  ///< The CPU quota over its period.
  std::optional<double> bytes{};
};

/// Takes the text up to the first `separator` off the front of `text`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// Empty if the file cannot be read.
inline std::string read_small_file(const std::string& path) {
  std::string text;
  std::ifstream file(path);
  std::getline(file, text, '\0');
  return text;
}

/// Word `place` of a file, or 0 if that is no number, as "max" is not.
inline double number_in(const std::string& path, int place = 0) {
  const std::string text = read_small_file(path);
  std::string_view rest = text;
  for (int i = 0; i < place; ++i) take_until(rest, ' ');
  return static_cast<double>(std::strtoll(rest.data(), nullptr, 10));  // NOLINT(*-data-usage)
}

/// Lowers `limits` to those that the files in a group's `folder` set.
inline void read_group(const std::string& folder, CgroupLimits& limits) {
  const auto number = [&](const char* file, int place = 0) {
    return number_in(folder + file, place);
  };
  const auto lower = [](std::optional<double>& limit, double amount, double per = 1) {
    if (amount > 0 && per > 0) limit = std::min(amount / per, limit.value_or(amount / per));
  };
  lower(limits.cores, number("/cpu.max"), number("/cpu.max", 1));
  lower(limits.cores, number("/cpu.cfs_quota_us"), number("/cpu.cfs_period_us"));
  lower(limits.bytes, number("/memory.max"));
  lower(limits.bytes, number("/memory.limit_in_bytes"));
}

/// Reads the group at `path` and its ancestors, if the line of mountinfo is where its `controllers`
/// are. The line is "id parent device root folder ... - type source options".
inline void read_mount(std::string_view line, std::string_view controllers, std::string_view path,
                       CgroupLimits& limits) {
  const bool is_version_2 = controllers.empty();
  if (line.find(is_version_2 ? " - cgroup2 " : " - cgroup ") == std::string_view::npos) return;
  const std::string_view first_controller = take_until(controllers, ',');
  bool is_mounted = is_version_2;
  for (std::string_view options = line.substr(line.rfind(' ') + 1); !options.empty();)
    is_mounted = take_until(options, ',') == first_controller || is_mounted;
  if (!is_mounted) return;

  for (int skipped = 0; skipped < 3; ++skipped) take_until(line, ' ');
  std::string_view root = take_until(line, ' ');
  const std::string folder(take_until(line, ' '));
  if (root == "/") root = "";
  std::string_view below = path.starts_with(root) ? path.substr(root.size()) : "";
  for (; below.starts_with('/'); below = below.substr(0, below.rfind('/')))
    read_group(std::string(folder).append(below), limits);
  read_group(folder, limits);
}

/// The tightest limits of the process's groups and of their ancestors. `process` is its folder
/// under /proc.
inline CgroupLimits read_cgroup_limits(const std::string& process = "/proc/self") {
  CgroupLimits limits;
  const std::string groups = read_small_file(process + "/cgroup");
  const std::string mounts = read_small_file(process + "/mountinfo");
  for (std::string_view groups_left = groups; !groups_left.empty();) {
    std::string_view group = take_until(groups_left, '\n');  // number:controllers:path
    take_until(group, ':');
    const std::string_view controllers = take_until(group, ':');
    for (std::string_view mounts_left = mounts; !mounts_left.empty();)
      read_mount(take_until(mounts_left, '\n'), controllers, group, limits);
  }
  return limits;
}

/// As they were when first asked for.
inline const CgroupLimits& cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits();
  return limits;
}

}  // namespace mensura::detail
