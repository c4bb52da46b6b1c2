#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace flashgat {

struct JsonLink {
  int64_t source = -1;
  int64_t target = -1;
};

/// The links of a graph in NetworkX's node-link JSON, whose nodes are numbers.
std::vector<JsonLink> parse_node_link(std::string_view json);

}  // namespace flashgat
