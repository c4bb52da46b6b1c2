#pragma once

#include <memory>
#include <span>
#include <utility>

#include "flashgat/matrix.h"

namespace flashgat {

/// Where a back end keeps its numbers. The host may touch them only if `is_host`.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual bool is_host() const = 0;
  /// Aligned for any vector. It may outlive this object.
  virtual std::shared_ptr<void> allocate(size_t bytes) const = 0;
  virtual void upload(const void* host, void* to, size_t bytes) const = 0;
  /// Waits for all earlier work.
  virtual void download(const void* from, void* host, size_t bytes) const = 0;

  /// The values where the back end can read them. On the host they are borrowed from `owner`.
  template <class T>
  std::shared_ptr<const T> share(std::span<const T> values,
                                 const std::shared_ptr<const void>& owner = {}) const {
    if (is_host()) return {owner, values.data()};
    const std::shared_ptr<void> copy = allocate(values.size_bytes());
    upload(values.data(), copy.get(), values.size_bytes());
    return std::static_pointer_cast<const T>(copy);
  }

  /// The rows may have no gaps between them.
  template <class T>
  Matrix<T> fetch(ConstView<T> rows) const {
    Matrix<T> copy;
    download(rows.data, copy.resize(rows.rows, rows.cols).data, rows.size() * sizeof(T));
    return copy;
  }
};

inline std::shared_ptr<void> allocate_on_host(size_t bytes) {
  return {allocate_buffer(bytes), &std::free};
}

/// A row-major matrix in one back end's memory.
template <class T>
class Array {
 public:
  Array() = default;
  Array(Array&& other) noexcept { *this = std::move(other); }
  Array& operator=(Array&& other) noexcept {
    storage_ = std::move(other.storage_);
    capacity_ = std::exchange(other.capacity_, 0);
    view_ = std::exchange(other.view_, {});
    return *this;
  }

  /// Leaves the contents undefined, and allocates only to grow.
  MatrixView<T> resize(const Memory& memory, int64_t rows, int64_t cols) {
    return resize_with([&](size_t bytes) { return memory.allocate(bytes); }, rows, cols);
  }
  /// The same in the host's memory.
  MatrixView<T> resize(int64_t rows, int64_t cols) {
    return resize_with(allocate_on_host, rows, cols);
  }

  T* row(int64_t index) { return view_.row(index); }
  const T* row(int64_t index) const { return view_.row(index); }
  MatrixView<T> view() { return view_; }
  ConstView<T> view() const { return view_; }
  operator ConstView<T>() const { return view_; }  // NOLINT(google-explicit-constructor)

 private:
  template <class Allocate>
  MatrixView<T> resize_with(const Allocate& allocate, int64_t rows, int64_t cols) {
    if (rows * cols > capacity_) {
      *this = {};  // the old and the new need not fit together
      storage_ = allocate(rows * cols * sizeof(T));
      capacity_ = rows * cols;
    }
    return view_ = {static_cast<T*>(storage_.get()), rows, cols};
  }

  std::shared_ptr<void> storage_;
  int64_t capacity_ = 0;
  MatrixView<T> view_;
};

}  // namespace flashgat
