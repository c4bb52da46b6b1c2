#include "io/node_link.h"

#include <nlohmann/json.hpp>

#include "core/check.h"

namespace flashgat {
namespace {

using Json = nlohmann::json;

// Takes the parser's events, since a tree of a million links would cost 300 MB.
class LinkReader final : public Json::json_sax_t {
 public:
  std::vector<JsonLink> links;
  bool found_links = false;

  bool key(std::string& name) override {
    if (depth_ == 1) found_links |= in_links_ = name == "links" || name == "edges";
    if (in_link())
      end_ = name == "source" ? &link_.source : name == "target" ? &link_.target : nullptr;
    return true;
  }
  bool number_unsigned(uint64_t value) override {
    if (in_link() && end_ != nullptr) *end_ = static_cast<int64_t>(value);
    return true;
  }
  bool end_object() override {
    if (in_link()) {
      require(link_.source >= 0 && link_.target >= 0,
              "link {} needs a source and a target that are node numbers", links.size());
      links.push_back(std::exchange(link_, {}));
      end_ = nullptr;
    }
    return end_array();
  }
  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    fail("not valid JSON at byte {}: the file is damaged, cut short or of another kind", position);
  }

  bool start_object(size_t size) override { return start_array(size); }
  bool start_array(size_t /*size*/) override { return ++depth_ > 0; }
  bool end_array() override { return --depth_ >= 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*negative*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }

 private:
  bool in_link() const { return in_links_ && depth_ == 3; }

  int64_t depth_ = 0;
  bool in_links_ = false;
  JsonLink link_;
  int64_t* end_ = nullptr;
};

}  // namespace

std::vector<JsonLink> parse_node_link(std::string_view json) {
  LinkReader reader;
  Json::sax_parse(json, &reader);
  require(reader.found_links, "expected a node-link graph, but the JSON has no \"links\"");
  return std::move(reader.links);
}

}  // namespace flashgat
