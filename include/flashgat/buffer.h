#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>
#include <vector>

namespace flashgat {

/// Memory aligned to a cache line, on huge pages when large, with 128 spare bytes at its end so
/// that a vector load may start at any element. Release it with std::free.
void* allocate_buffer(std::size_t bytes);

/// Asks for huge pages for a large array that is not yet written. On small pages, the first write
/// is bound by page faults, and gathering rows at random by TLB misses.
void prefer_huge_pages(void* memory, std::size_t bytes);

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
  void deallocate(T* data, std::size_t /*count*/) { std::free(data); }

  template <class U>
  void construct(U* element) {
    ::new (element) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// A std::vector whose new elements stay uninitialised unless a value is given.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace flashgat
