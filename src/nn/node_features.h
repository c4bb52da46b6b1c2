#pragma once

#include <span>

#include "nn/projection.h"

namespace flashgat {

/// Node features in a back end's memory.
struct PlacedFeatures {
  NodeRows<float> rows;
  std::shared_ptr<const void> owner;
};

/// Features in the form that a first layer will read them. Copies share their storage.
class NodeFeatures {
 public:
  explicit NodeFeatures(Matrix<float> dense)
      : dense_(std::make_shared<Matrix<float>>(std::move(dense))) {}
  explicit NodeFeatures(Csr<float> sparse)
      : sparse_(std::make_shared<TwoWayCsr<float>>(std::move(sparse))) {}

  int64_t width() const { return sparse_ ? sparse_->cols() : dense_->cols(); }

  /// For edge values, which are dense or have no columns: some edges' rows.
  PlacedFeatures place_edges(std::span<const EdgeId> edges, const Backend<float>& backend) const {
    return width() > 0 ? NodeFeatures(select_rows(dense_->view(), edges)).place(backend)
                       : PlacedFeatures();
  }
  NodeFeatures select(std::span<const NodeId> nodes) const {
    return sparse_ ? NodeFeatures(select_rows(sparse_->by_row(), nodes))
                   : NodeFeatures(select_rows(dense_->view(), nodes));
  }

  /// A copy with one value changed. In sparse features, it must be one that is stored.
  NodeFeatures with(int64_t row, int32_t column, float value) const;

  /// With some columns added at the end.
  NodeFeatures beside(const Csr<float>& more) const;

  PlacedFeatures place(const Backend<float>& backend) const {
    if (sparse_) {
      const std::shared_ptr<const PlacedCsr> placed = backend.place(sparse_);
      return {NodeRows<float>::of(*placed), placed};
    }
    const std::shared_ptr<const float> placed = backend.share<float>(dense_->values(), dense_);
    return {{{placed.get(), dense_->rows(), dense_->cols()}}, placed};
  }

 private:
  std::shared_ptr<const Matrix<float>> dense_;
  std::shared_ptr<const TwoWayCsr<float>> sparse_;
};

}  // namespace flashgat
