#pragma once

#include <vector>

namespace flashgat {

/// How the rows of a graph's nodes become one row.
enum class Pooling {
  mean,
  sum,  ///< Divided by GraphPooling::typical_size, so that it is on the scale of the mean.
  max,
  attention,  ///< Weighed by the softmax, over the graph, of each row's product with a vector.
};

/// The results of several poolings lie side by side.
struct GraphPooling {
  std::vector<Pooling> kinds;
  double typical_size = 1;

  bool operator==(const GraphPooling&) const = default;
};

}  // namespace flashgat
