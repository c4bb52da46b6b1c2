#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

namespace flashgat {

/// A name for a source of randomness. Keys form a tree: seed, then purpose, step, layer and site.
class RandomKey {
 public:
  RandomKey() = default;
  explicit RandomKey(uint64_t seed) : bits_(scramble(seed)) {}

  template <class Label>  // an integer or an enumeration
  RandomKey derive(Label label) const {
    return RandomKey(bits_ ^ scramble(~static_cast<uint64_t>(label)));
  }
  uint64_t bits() const { return bits_; }

 private:
  // One step of SplitMix64 (Steele, Lea and Flood, 2014).
  static uint64_t scramble(uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  uint64_t bits_ = 0;
};

/// Draws in sequence from a key. The distributions of <random> are not used because their results
/// differ between standard libraries, and a seed should mean the same everywhere.
class RandomStream {
 public:
  explicit RandomStream(RandomKey key) : key_(key) {}

  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }  // in [0, 1)
  int64_t below(int64_t bound) { return static_cast<int64_t>(next() % bound); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (int64_t n = std::ssize(items); n > 1; --n) std::swap(items[n - 1], items[below(n)]);
  }

 private:
  uint64_t next() { return key_.derive(drawn_++).bits(); }

  RandomKey key_;
  uint64_t drawn_ = 0;
};

}  // namespace flashgat
