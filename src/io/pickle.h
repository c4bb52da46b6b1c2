// Reads a Python pickle as data. Nothing is imported or called: a call is only written down, and
// only the few callables that NumPy arrays, SciPy CSR matrices and dicts of lists use may be named.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

namespace flashgat {

struct PickleValue {
  enum class Kind : uint8_t {
    none,
    integer,   ///< Booleans too.
    text,      ///< Bytes too.
    sequence,  ///< A tuple or a list.
    dict,      ///< A defaultdict too. Its items are key, value, key, value...
    callable,  ///< One of the kinds below, not yet called.
    // The results of calls, whose items are the arguments.
    array,
    array_from_buffer,
    dtype,
    csr_matrix,
    latin1_bytes,
  };

  Kind kind = Kind::none;
  Kind makes = Kind::none;  ///< For a callable.
  int64_t integer = 0;
  std::string_view text;
  std::vector<PickleValue*> items;
  const PickleValue* state = nullptr;  ///< What __setstate__ would have been given.
};

/// A parsed pickle of protocol 2 to 5. It points into the bytes, which must outlive it.
class Pickle {
 public:
  explicit Pickle(std::string_view bytes);

  const PickleValue& root() const { return *root_; }

 private:
  // Values point at each other and may form cycles, so they are owned here, side by side.
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace flashgat
