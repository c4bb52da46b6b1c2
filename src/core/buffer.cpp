#include "flashgat/buffer.h"

#include <sys/mman.h>

#include <memory>

namespace flashgat {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kWorthHugePages = 2 * kHugePage;

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < kWorthHugePages) return;
  std::align(kHugePage, kHugePage, memory, bytes);
  madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

void* allocate_buffer(std::size_t bytes) {
  constexpr std::size_t kSpareBytes = 128;
  constexpr std::size_t kCacheLine = 64;
  const std::size_t alignment = bytes >= kWorthHugePages ? kHugePage : kCacheLine;
  const std::size_t size = (bytes + kSpareBytes + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
  prefer_huge_pages(memory, size);
  return memory;
}

}  // namespace flashgat
