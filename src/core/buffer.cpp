#include "flashgat/buffer.h"

#include <sys/mman.h>

namespace flashgat {

void* allocate_buffer(std::size_t bytes) {
  constexpr std::size_t kSpareBytes = 128;
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = std::size_t{2} << 20;

  // Gathering rows at random from a large array is bound by TLB misses on small pages.
  const bool huge = bytes >= 2 * kHugePage;
  const std::size_t alignment = huge ? kHugePage : kCacheLine;
  const std::size_t size = (bytes + kSpareBytes + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace flashgat
