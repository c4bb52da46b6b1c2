#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "io/table.h"

namespace flashgat {

/// Numbers texts from 0 as they first come. It borrows them, and they must be a Column's.
class Numbering {
 public:
  /// The number of each of `count` texts.
  template <class TextOf>
  Buffer<int32_t> add(int64_t count, const TextOf& text_of) {
    // The table is far larger than the cache, so slots are asked for well before they are needed.
    constexpr int64_t kBatch = 32;
    Buffer<int32_t> numbers(count);
    for (int64_t first = 0; first < count; first += kBatch) {
      const int64_t size = std::min(kBatch, count - first);
      if (2 * (texts_.size() + kBatch) > slots_.size()) grow();
      std::array<uint64_t, kBatch> keys;
      for (int64_t i = 0; i < size; ++i)
        __builtin_prefetch(&slots_[home(keys[i] = key_of(text_of(first + i)))]);
      for (int64_t i = 0; i < size; ++i) numbers[first + i] = add(text_of(first + i), keys[i]);
    }
    return numbers;
  }
  Buffer<int32_t> add(const Column& column) {
    return add(column.size(), [&](int64_t row) { return column[row]; });
  }

  const std::vector<std::string_view>& texts() const { return texts_; }

 private:
  struct Slot {
    uint64_t key;
    int32_t number;  // −1 if it is free
  };
  static constexpr size_t kInKey = 7;

  // A short text is its own key, so that finding it touches no other memory.
  static uint64_t key_of(std::string_view text) {
    if (text.size() > kInKey) return std::hash<std::string_view>()(text) | uint64_t{1} << 63;
    uint64_t bytes = 0;
    std::memcpy(&bytes, text.data(), sizeof(bytes));
    return (bytes & ((uint64_t{1} << 8 * text.size()) - 1)) | text.size() << 8 * kInKey;
  }
  size_t home(uint64_t key) const { return (key ^ key >> 29) * 0x9E3779B97F4A7C15 >> shift_; }

  int32_t add(std::string_view text, uint64_t key) {
    for (size_t at = home(key);; at = (at + 1) & (slots_.size() - 1)) {
      Slot& slot = slots_[at];
      if (slot.number < 0) {
        texts_.push_back(text);
        slot = {key, static_cast<int32_t>(texts_.size() - 1)};
        return slot.number;
      }
      if (slot.key == key && (text.size() <= kInKey || texts_[slot.number] == text))
        return slot.number;
    }
  }

  void grow() {
    shift_ -= slots_.empty() ? 7 : 2;
    for (const Slot slot :
         std::exchange(slots_, Buffer<Slot>(size_t{1} << (64 - shift_), Slot{0, -1}))) {
      if (slot.number < 0) continue;
      size_t at = home(slot.key);
      while (slots_[at].number >= 0) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  Buffer<Slot> slots_;
  int shift_ = 64;
  std::vector<std::string_view> texts_;
};

/// A column's distinct texts, and which of them each row has.
struct Distinct {
  std::vector<std::string_view> texts;
  Buffer<int32_t> of_row;

  static Distinct of(const Column& column) {
    Numbering numbering;
    Buffer<int32_t> numbers = numbering.add(column);
    return {numbering.texts(), std::move(numbers)};
  }
};

/// Shorter texts first, which puts whole numbers in their order.
inline bool comes_before(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

}  // namespace flashgat
