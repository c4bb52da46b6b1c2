#include "cuda/queue.h"

namespace flashgat::cuda {
namespace {

bool same_but_for_arguments(const Command& a, const Command& b) {
  if (a.index() != b.index()) return false;
  if (const auto* product = std::get_if<Product>(&a)) return *product == std::get<Product>(b);
  return std::get<Launch>(a).kernel == std::get<Launch>(b).kernel &&
         std::get<Launch>(a).blocks == std::get<Launch>(b).blocks;
}

}  // namespace

std::shared_ptr<void> Queue::allocate(size_t bytes) const {
  if (bytes == 0) return {};
  std::shared_ptr<void> memory = driver().allocate(bytes);
  void* address = memory.get();
  return {address, [self = shared_from_this(), memory = std::move(memory)](void*) mutable {
            try {
              self->driver();  // commands that are held back may still use it
            } catch (...) {    // NOLINT(bugprone-empty-catch): the next call fails too
            }
            memory.reset();
          }};
}

void Queue::upload(const void* host, void* to, size_t bytes) const {
  if (bytes > 0) driver().upload(host, to, bytes);
}

void Queue::download(const void* from, void* host, size_t bytes) const {
  if (bytes > 0) driver().download(from, host, bytes);
}

void Queue::submit(const Command& command) const {
  if (holding_back_) return held_.push_back(command);
  std::visit([&](const auto& one) { driver_->run(one); }, command);
}

Driver& Queue::driver() const {
  if (holding_back_) {
    holding_back_ = false;
    for (const Command& command : held_) submit(command);
  }
  return *driver_;
}

void Queue::repeat(TaskRef work) const {
  held_.clear();
  holding_back_ = true;
  try {
    work(0);
  } catch (...) {
    holding_back_ = false;
    throw;
  }
  if (!std::exchange(holding_back_, false)) return;

  // Taken out while it changes, so that a failure leaves no half-changed recording behind.
  std::unique_ptr<Recording> recording = std::move(recording_);
  if (recording && std::ranges::equal(held_, recorded_, same_but_for_arguments)) {
    for (size_t i = 0; i < held_.size(); ++i) {
      // Padding may differ too, which costs no more than a needless change.
      const auto* launch = std::get_if<Launch>(&held_[i]);
      if (launch != nullptr && launch->arguments != std::get<Launch>(recorded_[i]).arguments) {
        recording->change(i, *launch);
      }
    }
  } else {
    recording = driver_->record(held_);
  }
  recording_ = std::move(recording);
  std::swap(held_, recorded_);
  recording_->play();
}

}  // namespace flashgat::cuda
