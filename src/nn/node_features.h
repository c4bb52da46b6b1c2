#pragma once

#include <span>
#include <variant>

#include "nn/projection.h"

namespace flashgat {

/// Features in the form that a first layer will read them.
class NodeFeatures {
 public:
  explicit NodeFeatures(Matrix<float> dense) : rows_(std::move(dense)) {}
  explicit NodeFeatures(Csr<float> sparse)
      : rows_(std::in_place_type<TwoWayCsr<float>>, std::move(sparse)) {}

  NodeRows<float> rows() const {
    if (const auto* dense = std::get_if<Matrix<float>>(&rows_)) return {*dense};
    return NodeRows<float>::of(std::get<TwoWayCsr<float>>(rows_));
  }

  std::shared_ptr<const NodeFeatures> select(std::span<const NodeId> nodes) const {
    const NodeRows<float> all = rows();
    if (all.sparse != nullptr) {
      return std::make_shared<NodeFeatures>(select_rows(all.sparse->by_row(), nodes));
    }
    return std::make_shared<NodeFeatures>(select_rows(all.dense, nodes));
  }

 private:
  std::variant<Matrix<float>, TwoWayCsr<float>> rows_;
};

}  // namespace flashgat
