// The three things that Planetoid's pickles hold.
#pragma once

#include <string_view>
#include <vector>

#include "flashgat/matrix.h"

namespace flashgat {

/// A NumPy array.
Matrix<float> unpickle_matrix(std::string_view bytes);

/// A SciPy CSR matrix.
Csr<float> unpickle_csr(std::string_view bytes);

/// A dict from integers to lists of integers, as (key, element) pairs.
struct IntegerLists {
  int64_t keys = 0;
  std::vector<std::pair<int64_t, int64_t>> pairs;
};
IntegerLists unpickle_integer_lists(std::string_view bytes);

}  // namespace flashgat
