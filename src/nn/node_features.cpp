#include "nn/node_features.h"

namespace flashgat {

NodeFeatures NodeFeatures::with(int64_t row, int32_t column, float value) const {
  if (!sparse_) {
    Matrix<float> copy = *dense_;
    copy(row, column) = value;
    return NodeFeatures(std::move(copy));
  }
  Csr<float> copy = sparse_->by_row();
  const std::span<const int32_t> columns = row_indices(copy, row);
  copy.values.at(copy.offsets[row] + (std::ranges::find(columns, column) - columns.begin())) =
      value;
  return NodeFeatures(std::move(copy));
}

NodeFeatures NodeFeatures::beside(const Csr<float>& more) const {
  const int64_t own = width();
  const auto each_added = [&](const auto& emit) {
    for_each_entry(more, [&](int64_t row, int64_t c, float value) { emit(row, own + c, value); });
  };
  // Dense columns stay so unless the added ones make the whole sparse, as many classes do.
  const auto entries = static_cast<double>(more.rows() * own + more.entries());
  if (!sparse_ && entries > kDensestSparse * static_cast<double>(more.rows() * (own + more.cols))) {
    Matrix<float> joined(more.rows(), own + more.cols);
    for (int64_t row = 0; row < more.rows(); ++row)
      std::copy_n(dense_->row(row), own, joined.row(row));
    each_added([&](int64_t row, int64_t column, float value) { joined(row, column) = value; });
    return NodeFeatures(std::move(joined));
  }
  return NodeFeatures(group_by_row<float>(more.rows(), own + more.cols, [&](const auto& emit) {
    if (sparse_) for_each_entry(sparse_->by_row(), emit);
    for (int64_t at = 0; !sparse_ && at < dense_->view().size(); ++at) {
      emit(at / own, at % own, dense_->values()[at]);
    }
    each_added(emit);
  }));
}

}  // namespace flashgat
