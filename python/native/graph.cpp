#include <nanobind/stl/vector.h>

#include <atomic>

#include "bindings.h"
#include "core/check.h"
#include "core/parallel.h"
#include "flashgat/graph.h"

namespace flashgat::python {
namespace {

// Ids are taken as they lie, of either width and any stride, since there may be very many.
using Ids = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cpu>;

// Returns use(id), where id(i) reads the array.
template <class Use>
auto with_ids(const Ids& ids, const Use& use) {
  const auto reader = [stride = ids.stride(0)](const auto* data) {
    return [=](int64_t i) -> int64_t { return data[i * stride]; };
  };
  if (ids.dtype() == nb::dtype<int32_t>())
    return use(reader(static_cast<const int32_t*>(ids.data())));
  require(ids.dtype() == nb::dtype<int64_t>(), "Graph: node ids must be int32 or int64");
  return use(reader(static_cast<const int64_t*>(ids.data())));
}

std::vector<NodeId> narrowed(const Ids& ids) {
  std::vector<NodeId> nodes(ids.size());
  with_ids(ids, [&](const auto id) {
    for (int64_t i = 0; i < std::ssize(nodes); ++i) {
      nodes[i] = static_cast<NodeId>(id(i));
      require(nodes[i] == id(i), "Graph: edge {} has the node id {}, which is out of range", i,
              id(i));
    }
  });
  return nodes;
}

bool equal(std::span<const NodeId> nodes, const Ids& ids) {
  if (nodes.size() != ids.size()) return false;
  std::atomic<bool> same = true;
  const int tasks = task_count(std::ssize(nodes));
  with_ids(ids, [&](const auto id) {
    parallel_for(tasks, [&](int task) {
      const Range mine = share(std::ssize(nodes), task, tasks);
      int64_t differing = 0;
      for (int64_t i = mine.begin; i < mine.end; ++i) differing |= nodes[i] ^ id(i);
      if (differing != 0) same = false;
    });
  });
  return same;
}

using Matrices = Input<float, 2>;
using Sizes = Input<int64_t, 1>;

}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<Graph>(module, "Graph", nb::is_weak_referenceable())
      .def(nb::new_([](int64_t sender_count, int64_t receiver_count, const Ids& senders,
                       const Ids& receivers) {
        const nb::gil_scoped_release released;
        return Graph::bipartite(sender_count, receiver_count, narrowed(senders),
                                narrowed(receivers));
      }))
      .def_prop_ro("sender_count", &Graph::sender_count)
      .def_prop_ro("receiver_count", &Graph::receiver_count)
      .def_prop_ro("edge_count", &Graph::edge_count)
      .def_prop_ro("senders", [](const Graph& graph) { return borrowed(graph.senders()); })
      .def_prop_ro("receivers", [](const Graph& graph) { return borrowed(graph.receivers()); })
      .def(
          "has_edges",
          [](const Graph& graph, const Ids& senders, const Ids& receivers) {
            return equal(graph.senders(), senders) && equal(graph.receivers(), receivers);
          },
          WithoutGil())
      .def("with_self_loops", &with_self_loops, WithoutGil())
      .def("merge_duplicates", &merge_duplicates, WithoutGil())
      .def("symmetrise", &symmetrise, WithoutGil())
      .def("k_hop", &k_hop, WithoutGil());

  module.def(
      "batch", [](const std::vector<Graph>& graphs) { return batch(graphs); }, WithoutGil());
  module.def(
      "from_padded_adjacency",
      [](const Matrices& adjacency, const Sizes& sizes, int hops) {
        return from_padded_adjacency({view_of(adjacency), span_of(sizes)}, hops);
      },
      WithoutGil());
  module.def(
      "from_padded_bias",
      [](const Matrices& bias, const Sizes& sizes) {
        return from_padded_bias({view_of(bias), span_of(sizes)});
      },
      WithoutGil());
  module.def("adj_to_bias", [](const Matrices& adjacency, const Sizes& sizes, int hops) {
    return computed([&] { return adj_to_bias({view_of(adjacency), span_of(sizes)}, hops); });
  });
}

}  // namespace flashgat::python
