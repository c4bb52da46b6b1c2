// One use of a layer with all its numbers, and ways to make and run such cases.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>

#include "flashgat/parameters.h"
#include "ops/backend.h"

namespace flashgat::testing {

/// Inputs and parameters by name ("senders", "receivers", "edge_weights", "edge_features", and the
/// parameters' own), or their gradients together with "output" and "attention".
using Tensors = std::map<std::string, Matrix<double>>;

struct CaseShape {
  LayerOptions options;
  int senders = 12;
  int receivers = 12;
  int edges = 40;
  int samples = 1;
  bool receiver_features = false;
  bool edge_weights = false;
  bool attention_gradient = false;
  bool returns_attention = true;
  double density = 1;  ///< Of the senders' features.
  uint64_t seed = 0;
};
std::ostream& operator<<(std::ostream& out, const CaseShape& shape);

struct LayerCase {
  CaseShape shape;
  Graph graph;
  Tensors values;
  Tensors upstream;  ///< The loss is the sum of these times "output" and "attention".
  RandomKey dropout_key;
};

/// The graph has a hub on each side, isolated nodes, loops and duplicate edges. All numbers are
/// exact in float32.
LayerCase random_case(const CaseShape& shape);

enum class Storage { dense, sparse };

/// Runs the library's layer, forward and backward, on `block` if that is given.
template <class T>
Tensors run_layer(const Backend<T>& backend, const LayerCase& given,
                  Storage storage = Storage::dense, std::shared_ptr<const PlacedBlock> block = {});

/// Empty if each of `got` is within `tolerance` times the largest expected value (or 1) of it.
std::string differences(const Tensors& got, const Tensors& expected, double tolerance);

}  // namespace flashgat::testing
