#pragma once

#include <vector>

#include "core/parallel.h"
#include "cuda/driver.h"
#include "cuda/kernels/all.h"
#include "ops/memory.h"

namespace flashgat::cuda {

/// Work and memory on one stream. Arrays keep their queue alive.
class Queue final : public Memory, public std::enable_shared_from_this<Queue> {
 public:
  explicit Queue(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  bool is_host() const override { return false; }
  std::shared_ptr<void> allocate(size_t bytes) const override;
  void upload(const void* host, void* to, size_t bytes) const override;
  void download(const void* from, void* host, size_t bytes) const override;

  template <class Kernel>
  void launch(const Kernel& kernel, int64_t threads) const {
    static_assert(std::is_trivially_copyable_v<Kernel> &&
                  sizeof(Kernel) <= sizeof(Launch::arguments));
    if (threads == 0) return;
    Launch launch = {Kernels::place_of<Kernel>(), (threads + kBlockThreads - 1) / kBlockThreads};
    std::memcpy(launch.arguments.data(), &kernel, sizeof(Kernel));
    submit(launch);
  }
  template <class Body>
  void for_each(int64_t count, const Body& body) const {
    launch(ForEach<Body>{body, count}, count);
  }
  void submit(const Command& command) const;

  /// The driver, once it has been given all that was submitted.
  Driver& driver() const;

  /// Holds back the commands that `work` submits. If they are those of the last call but for their
  /// kernels' arguments, such as dropout keys, a recording is brought up to date and played, which
  /// costs one launch. Work that allocates, frees or copies is simply run.
  void repeat(TaskRef work) const;

 private:
  std::unique_ptr<Driver> driver_;

  mutable bool holding_back_ = false;
  mutable std::vector<Command> held_;
  mutable std::vector<Command> recorded_;
  mutable std::unique_ptr<Recording> recording_;
};

}  // namespace flashgat::cuda
