#pragma once

#include <version>

#include <mensura/core/version.hpp>

#ifdef __cpp_lib_jthread
#include <stop_token>
#else
#include <atomic>
#include <memory>
#endif

// Asking a call to end. These are the standard's types where its library has them, which libc++
// before version 20 does not.

namespace mensura {

#ifdef __cpp_lib_jthread

/// Asks the calls that have its token to stop.
using StopSource = std::stop_source;
/// What `Control::stop` takes: `source.get_token()`.
using StopToken = std::stop_token;

#else

/// Tells whether its `StopSource` was asked to stop. One without a source never is.
class StopToken {
 public:
  [[nodiscard]] bool stop_possible() const noexcept { return is_requested_ != nullptr; }
  [[nodiscard]] bool stop_requested() const noexcept { return stop_possible() && *is_requested_; }

 private:
  friend class StopSource;
  std::shared_ptr<std::atomic<bool> > is_requested_;
};

/// Copies share their state, and any thread may use one.
class StopSource {
 public:
  StopSource() { token_.is_requested_ = std::make_shared<std::atomic<bool> >(false); }

  [[nodiscard]] StopToken get_token() const noexcept { return token_; }
  [[nodiscard]] bool stop_requested() const noexcept { return token_.stop_requested(); }

  /// True for the first request.
  bool request_stop() noexcept {
    return token_.stop_possible() && !token_.is_requested_->exchange(true);
  }

 private:
  StopToken token_;
};

#endif

}  // namespace mensura
