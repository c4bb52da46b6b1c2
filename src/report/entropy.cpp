#include "report/entropy.h"

#include "predict/prepared.h"

namespace flashgat {

std::vector<HeadEntropy> layer_entropy(const Adjacency& edges, ConstView<float> attention,
                                       std::span<const NodeId> rows) {
  constexpr int kTasks = 64;  // whatever the threads, so that the sums repeat
  const int64_t count = rows.empty() ? edges.rows() : std::ssize(rows);
  std::vector<std::vector<HeadEntropy>> parts(kTasks, std::vector<HeadEntropy>(attention.cols));
  parallel_for(kTasks, [&](int task) {
    const Range mine = share(count, task, kTasks);
    for (int64_t i = mine.begin; i < mine.end; ++i) {
      const int64_t row = rows.empty() ? i : rows[i];
      if (edges.row_size(row) < 2) continue;
      const double uniform = std::log(edges.row_size(row));
      for (int64_t head = 0; head < attention.cols; ++head) {
        double entropy = 0;
        for (int64_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at) {
          const float weight = attention.row(edges.values[at])[head];
          if (weight > 0) entropy -= weight * std::log(weight);
        }
        HeadEntropy& total = parts[task][head];
        const double relative = std::clamp(entropy / uniform, 0.0, 1.0);
        const size_t bins = total.histogram.size();
        total.mean += relative;
        ++total.histogram[std::min(bins - 1,
                                   static_cast<size_t>(relative * static_cast<double>(bins)))];
      }
    }
  });
  std::vector<HeadEntropy> heads(attention.cols);
  for (int64_t head = 0; head < attention.cols; ++head) {
    HeadEntropy& total = heads[head];
    for (const std::vector<HeadEntropy>& part : parts) {
      total.mean += part[head].mean;
      std::ranges::transform(total.histogram, part[head].histogram, total.histogram.begin(),
                             std::plus());
    }
    total.mean /= std::accumulate(total.histogram.begin(), total.histogram.end(), 0.0);
  }
  return heads;
}

Entropies attention_entropy(const Predictor& predictor) {
  Entropies layers;
  predictor.prepared().watch_attention(true, [&](size_t, ConstView<float> attention) {
    layers.push_back(layer_entropy(predictor.graph().block()->by_receiver(), attention));
  });
  return layers;
}

}  // namespace flashgat
