#pragma once

#include <chrono>
#include <future>
#include <mutex>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <thread>

#include <mensura/core/control.hpp>
#include <mensura/core/error.hpp>

// How Python calls the library: keyword arguments, long calls, and errors.

namespace bindings {

namespace nb = nanobind;

/// Options by name. One that is absent or None keeps the library's default.
class Keywords {
 public:
  explicit Keywords(nb::dict given) : given_(std::move(given)) {}

  /// Throws TypeError if the value is not of the option's type.
  template <class T>
  void take(const char* name, T& option) const {
    if (!given_.contains(name)) return;
    nb::object value = given_[name];
    if (nb::hasattr(value, "dtype")) value = value.attr("tolist")();  // Such as numpy.True_.
    if (value.is_none() || nb::try_cast(value, option)) return;
    throw nb::type_error(
        (std::string("the ") + name + " option cannot be " + nb::repr(value).c_str()).c_str());
  }

  template <class T>
  [[nodiscard]] std::optional<T> get(const char* name) const {
    std::optional<T> option;
    take(name, option);
    return option;
  }

 private:
  nb::dict given_;
};

/// Takes the GIL back. Python ends a daemon thread that asks for it while the program exits, and
/// the bindings' frames cannot be unwound, so such a thread sleeps here until the process is gone.
inline void retake_gil(PyThreadState* thread) {
  struct Sleeper {
    bool is_ending = true;
    ~Sleeper() {
      while (is_ending) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } sleeper;
  PyEval_RestoreThread(thread);
  sleeper.is_ending = false;
}

/// `work()`, while other threads of Python may run.
template <std::invocable Work>
auto without_gil(const Work& work) {
  std::packaged_task<std::invoke_result_t<Work>()> task(work);
  PyThreadState* const thread = PyEval_SaveThread();
  task();
  retake_gil(thread);
  return task.get_future().get();
}

/// The latest progress, which one thread posts and another shows.
class ProgressBox {
 public:
  void post(const mensura::Progress& progress) {
    const std::scoped_lock guard(lock_);
    latest_ = {std::string(progress.stage), progress.done, progress.total};
  }

  void show(const nb::callable& callback) {
    std::optional<Entry> entry;
    if (const std::scoped_lock guard(lock_); latest_) entry.swap(latest_);
    if (entry) callback(entry->stage, entry->done, entry->total);
  }

 private:
  struct Entry {
    std::string stage;
    mensura::Index done;
    mensura::Index total;
  };

  std::mutex lock_;
  std::optional<Entry> latest_;
};

/// Runs `work` without the GIL, under the "seed", "threads" and "progress" in `keywords`.
///
/// Python handles signals only on its main thread, and only with the GIL. So the work gets a thread
/// of its own, which never touches Python, while this one watches. If a signal handler or the
/// progress callback raises, the work is stopped, and that exception comes out.
inline void run_watched(const Keywords& keywords,
                        const std::function<void(const mensura::Control&)>& work) {
  constexpr std::chrono::milliseconds interval{50};
  mensura::StopSource stop;
  mensura::Control control{.stop = stop.get_token()};
  keywords.take("seed", control.seed);
  keywords.take("threads", control.threads);
  ProgressBox box;
  const auto callback = keywords.get<nb::callable>("progress");
  if (callback) control.progress = [&](const mensura::Progress& progress) { box.post(progress); };

  std::future<void> result = std::async(std::launch::async, [&] { work(control); });
  const auto wait = [&] { return result.wait_for(interval) == std::future_status::ready; };
  try {
    for (bool is_done = false; !is_done;) {
      is_done = without_gil(wait);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (callback) box.show(*callback);
    }
  } catch (const nb::python_error&) {
    stop.request_stop();
    without_gil([&] { result.wait(); });
    throw;
  }
  result.get();
}

/// The same for work that has a result.
template <std::invocable<const mensura::Control&> Work>
auto run(const Keywords& keywords, const Work& work) {
  std::optional<std::invoke_result_t<Work, const mensura::Control&>> result;
  run_watched(keywords, [&](const mensura::Control& control) { result.emplace(work(control)); });
  return *std::move(result);  // NOLINT(*-unchecked-optional-access): or `run_watched` has thrown
}

/// A message may quote a file's name, which need not be UTF-8.
inline nb::object as_text(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

inline void translate_errors(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const mensura::MissingFile& error) {
    PyErr_SetObject(PyExc_FileNotFoundError, as_text(error.what()).ptr());
  } catch (const mensura::FileError& error) {
    PyErr_SetObject(PyExc_OSError, as_text(error.what()).ptr());
  } catch (const mensura::Error& error) {
    PyErr_SetObject(PyExc_ValueError, as_text(error.what()).ptr());
  }
}

}  // namespace bindings
