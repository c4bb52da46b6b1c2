#pragma once

#include <unordered_map>

#include "flashgat/tables.h"

namespace flashgat {

/// From the ids that a user has for a data set's nodes, or for its graphs, to their numbers. Where
/// the data set has no ids, they are the numbers as text. It borrows the ids.
class IdFinder {
 public:
  IdFinder(std::span<const std::string> ids, std::span<const uint8_t> sides, const char* noun);

  /// The side counts only if there are two. Throws if there is no such id.
  int32_t at(std::string_view id, int side = 0) const;

 private:
  std::array<std::unordered_map<std::string_view, int32_t>, 2> numbers_;
  const char* noun_;
};

/// A file like one of edges, as a graph on the nodes of a data set.
Graph read_pairs(const std::filesystem::path& path, const Dataset& dataset,
                 const TableSettings& settings);

}  // namespace flashgat
