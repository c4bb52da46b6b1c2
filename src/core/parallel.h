#pragma once

#include <cstdint>

#include "flashgat/threads.h"

namespace flashgat {

/// A borrowed callable: unlike std::function it never allocates.
class TaskRef {
 public:
  template <class Body>
  TaskRef(const Body& body)  // NOLINT(google-explicit-constructor)
      : body_(&body),
        call_([](const void* b, int task) { (*static_cast<const Body*>(b))(task); }) {}
  void operator()(int task) const { call_(body_, task); }

 private:
  const void* body_;
  void (*call_)(const void*, int);
};

/// Into how many tasks to cut a loop that costs about `cycles`: one if it is small, one a thread
/// if it is middling, and several a thread if it is long enough for threads to drift apart.
int task_count(int64_t cycles);

/// Runs body(0) to body(tasks − 1) and rethrows the first exception. Which thread runs a task
/// varies, so a sum that must repeat bit for bit keeps one partial result for each task.
void parallel_for(int tasks, TaskRef body);

struct Range {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t size() const { return end - begin; }
};

/// The part of 0..count that falls to `task`.
inline Range share(int64_t count, int task, int tasks) {
  return {count * task / tasks, count * (task + 1) / tasks};
}

/// While it lives, OpenMP regions that other libraries open on this thread use `count` threads.
class OpenMpThreads {
 public:
  explicit OpenMpThreads(int count);
  ~OpenMpThreads();
  OpenMpThreads(const OpenMpThreads&) = delete;
  OpenMpThreads& operator=(const OpenMpThreads&) = delete;

 private:
  int previous_;
};

}  // namespace flashgat
