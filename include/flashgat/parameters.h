#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "flashgat/layer_options.h"
#include "flashgat/matrix.h"

namespace flashgat {

/// What a layer can learn. F is an input's width, D that of the edge features, and A is H·C, or C
/// with add_after_mean. Head h owns the columns from h·C.
enum class Parameter {
  weight,           ///< [F, H·C]
  weight_bias,      ///< [1, H·C]
  receiver_weight,  ///< [F, H·C]
  receiver_bias,    ///< [1, H·C]
  sender_vector,    ///< [1, H·C]; GATv2's only vector
  receiver_vector,  ///< [1, H·C]
  score_bias,       ///< [2, H], the senders' and the receivers'
  edge_projection,  ///< [D, H·C]
  edge_vector,      ///< [1, H·C]
  residual_weight,  ///< [F, A]
  residual_bias,    ///< [1, A]
  bias,             ///< [1, A]
  norm_scale,       ///< [1, the output's width], as is the next
  norm_shift,
  /// [2, the output's width]: a batch norm's running mean and variance. In place of a gradient, a
  /// backward pass gives those of its batch, which the caller is to blend in.
  norm_statistics,
  readout,  ///< [1, readout]: the vector of attention pooling, or a link's vector and bias
};
constexpr int kParameterKinds = static_cast<int>(Parameter::readout) + 1;

struct ParameterShape {
  Parameter parameter;
  std::string_view name;
  int64_t rows;
  int64_t cols;
};

/// The parameters that a layer with these options has. Options that make no sense are an error.
std::vector<ParameterShape> parameter_shapes(const LayerOptions& options);

/// One layer's parameters, or their gradients. Those that it lacks are empty views.
template <class T>
class Parameters {
 public:
  MatrixView<T>& operator[](Parameter which) { return views_[static_cast<int>(which)]; }
  MatrixView<T> operator[](Parameter which) const { return views_[static_cast<int>(which)]; }

 private:
  std::array<MatrixView<T>, kParameterKinds> views_;
};

/// Storage for the parameters of some layers, or for their gradients, in one array of zeros.
template <class T>
class Weights {
 public:
  Weights() = default;
  explicit Weights(std::span<const LayerOptions> layers) {
    constexpr int64_t kAlignment = 16;
    int64_t size = 0;
    layers_.resize(layers.size());
    for (const bool statistics : {false, true}) {
      learned_ = size;
      for (size_t layer = 0; layer < layers.size(); ++layer) {
        for (const ParameterShape& shape : parameter_shapes(layers[layer])) {
          if ((shape.parameter == Parameter::norm_statistics) != statistics) continue;
          layers_[layer].push_back({shape, size});
          size += (shape.rows * shape.cols + kAlignment - 1) / kAlignment * kAlignment;
        }
      }
    }
    values_.assign(size, T(0));
  }

  Parameters<T> operator[](size_t layer) { return views(values_.data(), layer); }
  Parameters<const T> operator[](size_t layer) const { return views(values_.data(), layer); }

  /// Everything at once, with zeros between the parameters: what an optimiser steps through.
  std::span<T> values() { return values_; }
  std::span<const T> values() const { return values_; }

  /// How many of the values are learned. The running statistics come after them.
  int64_t learned_count() const { return learned_; }

  /// One layer's parameters within `copy`, an array that is laid out as values() is.
  template <class U>
  Parameters<U> views(U* copy, size_t layer) const {
    Parameters<U> parameters;
    for (const auto& [shape, offset] : layers_.at(layer)) {
      parameters[shape.parameter] = {copy + offset, shape.rows, shape.cols};
    }
    return parameters;
  }

 private:
  struct Slot {
    ParameterShape shape;
    int64_t offset;
  };

  std::vector<std::vector<Slot>> layers_;
  Buffer<T> values_;
  int64_t learned_ = 0;
};

}  // namespace flashgat
