#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "flashgat/matrix.h"

namespace flashgat::testing {

/// A matrix that ends at an unreadable page. Callers' arrays have no spare bytes as ours do, so a
/// kernel that reaches past one must crash the test.
template <class T>
class Guarded {
 public:
  explicit Guarded(const Matrix<T>& values) {
    const auto page = static_cast<size_t>(getpagesize());
    const size_t bytes = values.values().size() * sizeof(T);
    const size_t room = (bytes / page + 1) * page;
    void* pages = mmap(nullptr, room + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mprotect(pages, room, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    pages_ = {pages, [=](void* start) { munmap(start, room + page); }};
    view_ = {static_cast<T*>(pages) + (room - bytes) / sizeof(T), values.rows(), values.cols()};
    std::ranges::copy(values.values(), view_.data);
  }

  MatrixView<T> view() const { return view_; }

 private:
  std::shared_ptr<void> pages_;
  MatrixView<T> view_;
};

}  // namespace flashgat::testing
