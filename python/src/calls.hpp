#pragma once

#include <chrono>
#include <future>
#include <mutex>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <thread>

#include <mensura/core/control.hpp>
#include <mensura/core/error.hpp>

// How Python calls the library: keyword arguments, long calls, and errors.

namespace bindings {

namespace nb = nanobind;

/// Options by name. One that is absent or None keeps the library's default.
class Keywords {
 public:
  /// It borrows them.
  explicit Keywords(const nb::dict& given) {
    for (const auto [name, value] : given) {
      if (!value.is_none()) given_.emplace_back(nb::cast<std::string_view>(name), value);
    }
  }

  /// Throws TypeError if the value is not of the option's type.
  template <class T>
  void take(const char* name, T& option) const {
    const auto entry = std::ranges::find(given_, name, &Entry::first);
    if (entry == given_.end()) return;
    nb::object value = nb::borrow(entry->second);
    const bool is_plain = PyLong_CheckExact(value.ptr()) != 0 || nb::inst_check(value);
    if (!is_plain && nb::hasattr(value, "dtype"))
      value = value.attr("tolist")();  // Such as numpy.True_.
    if (nb::try_cast(value, option)) return;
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
  using Entry = std::pair<std::string_view, nb::handle>;
  std::vector<Entry> given_;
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
    if (!entry) return;
    is_shown_ = true;
    callback(entry->stage, entry->done, entry->total);
  }

  void end_line() const {
    if (is_shown_) PySys_WriteStderr("\n");
  }

 private:
  struct Entry {
    std::string stage;
    mensura::Index done;
    mensura::Index total;
  };

  std::mutex lock_;
  std::optional<Entry> latest_;
  bool is_shown_ = false;
};

/// Runs `work` without the GIL, under the "seed", "threads" and "progress" in `keywords`.
///
/// Python handles signals only on its main thread, and only with the GIL. So the work gets a thread
/// of its own, which never touches Python, while this one watches. If a signal handler or the
/// progress callback raises, the work is stopped, and that exception comes out. Work that
/// `is_quick` is not watched, since a thread would cost more than it does.
inline void run_watched(const Keywords& keywords,
                        const std::function<void(const mensura::Control&)>& work,
                        bool is_quick = false) {
  constexpr std::chrono::milliseconds interval{50};
  mensura::Control control;
  keywords.take("seed", control.seed);
  keywords.take("threads", control.threads);
  if (is_quick) {
    without_gil([&] { work(control); });
    return;
  }
  mensura::StopSource stop;
  control.stop = stop.get_token();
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
    box.end_line();
    throw;
  }
  box.end_line();
  result.get();
}

/// The same for work that has a result.
template <std::invocable<const mensura::Control&> Work>
auto run(const Keywords& keywords, const Work& work, bool is_quick = false) {
  std::optional<std::invoke_result_t<Work, const mensura::Control&>> result;
  run_watched(
      keywords, [&](const mensura::Control& control) { result.emplace(work(control)); }, is_quick);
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
