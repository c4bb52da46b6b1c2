// Every kernel. A kernel is a plain struct of its arguments, known to a driver by its place here.
#pragma once

#include "cuda/kernels/attention_forward.h"
#include "cuda/kernels/dense.h"
#include "cuda/kernels/edge_features.h"
#include "cuda/kernels/graph.h"
#include "cuda/kernels/loss.h"
#include "cuda/kernels/normalise.h"
#include "cuda/kernels/readout.h"
#include "cuda/kernels/sparse_product.h"

namespace flashgat::cuda {

template <class Body>
struct ForEach {
  Body body;
  int64_t count;

  FLASHGAT_DEVICE void operator()() const {
    if (thread_number() < count) body.at(thread_number());
  }
};

template <class... Kernel>
struct KernelList {
  template <class Wanted>
  static constexpr int place_of() {
    static_assert((std::is_same_v<Wanted, Kernel> || ...), "add the kernel to the list");
    int place = 0;
    static_cast<void>(((std::is_same_v<Wanted, Kernel> || (++place, false)) || ...));
    return place;
  }

  template <class... More>
  KernelList<Kernel..., More...> operator+(KernelList<More...> /*more*/) const {
    return {};
  }
};

template <class L>
using OfEachLayout = KernelList<Sweep<Forward<L, Score::gat>>, Sweep<Forward<L, Score::gatv2>>,
                                Sweep<BySender<L, Score::gat>>, Sweep<BySender<L, Score::gatv2>>,
                                Sweep<ByReceiver<L, Score::gatv2>>, Sweep<SparseProduct<L>>,
                                AverageHeads<L>, StartReceivers<L>>;
template <class L>
using OfGeneralLayouts = KernelList<Sweep<ByReceiver<L, Score::gat>>, ProjectedEdgeGradients<L>>;
template <class... Body>
using OfEachElement = KernelList<ForEach<Body>...>;

using Kernels =
    decltype(OfEachLayout<Lean>() + OfEachLayout<Packed>() + OfEachLayout<Loose>() +
             OfGeneralLayouts<Packed>() + OfGeneralLayouts<Loose>() +
             KernelList<SumColumns, SoftmaxLosses, ElementLosses, OrderedPairs, TotalLosses,
                        MultiplyPairs>() +
             OfEachElement<Drop<1>, Drop<4>, Rearrange, UpdateWeights, WeighScores, EdgeDirections,
                           EdgeDirectionsBackward, ReadEdges, ConfirmEdges, KeyEdges, KeyByColumn,
                           KeySamples, FindOffsets, FindOwners, FindEmptyRow, KeyNegatives,
                           SquareDeviations, Normalise, UndoActivation, UndoNorm, PoolGraphs>());

}  // namespace flashgat::cuda
