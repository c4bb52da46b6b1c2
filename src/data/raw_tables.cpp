// Tells each file's format from its bytes.
#include "data/raw_tables.h"

#include "core/csr.h"
#include "core/text.h"
#include "data/npz.h"
#include "data/ogb.h"
#include "data/tu.h"
#include "io/file.h"
#include "io/matrix_market.h"

namespace flashgat {
namespace {

namespace fs = std::filesystem;

// One file, opened.
class Input {
 public:
  Input(const fs::path& path, const TableOptions& options)
      : Input(path == "-" ? "standard input" : path.string(), unpack(path), options) {}
  Input(std::string name, std::vector<Member> members, const TableOptions& options)
      : name_(std::move(name)), members_(std::move(members)) {
    require(!members_.empty(), "{} is empty: it has no rows", name_);
    const auto has = [&](const char* member) {
      return std::ranges::count(members_, fs::path(member), &Member::name) > 0;
    };
    require(!has("[Content_Types].xml") && !has("content.xml") &&
                !members_[0].view().starts_with("\xD0\xCF\x11\xE0"),
            "{} is a spreadsheet; save the sheet as CSV in UTF-8", name_);
    require(!members_[0].view().starts_with("PAR1"),
            "{} is a Parquet file; save it as CSV, or pass it from Python as a DataFrame", name_);
    if (is_npy(members_[0].view())) return;
    require(members_.size() == 1, "{} holds {} files; unpack it and name one", name_,
            members_.size());
    text_ = text_source(name_, std::move(members_[0].bytes), options.encoding);
  }

  const std::string& name() const { return name_; }
  bool is_text() const { return text_.has_value(); }
  bool is_market() const { return text_ && is_matrix_market(*text_); }
  bool is_npz() const { return !text_ && !members_[0].name.empty(); }

  Table table(const DelimitedHints& hints) {
    const DelimitedLayout layout = find_layout(*text_, hints);
    return parse_delimited(std::move(*text_), layout);
  }
  MatrixMarket market() { return parse_matrix_market(std::move(*text_)); }
  template <class Use>
  auto with_array(const Use& use) const {
    return naming(name_, [&] { return use(parse_npy(members_[0].view())); });
  }
  template <class Use>
  auto with_npz(const Use& use) const {
    return naming(name_, [&] { return use(Npz(name_, members_)); });
  }

 private:
  std::string name_;
  std::vector<Member> members_;
  std::optional<Source> text_;
};

RawTables read_edges(Input input, const TableOptions& options) {
  if (input.is_market()) {
    MatrixMarket matrix = input.market();
    require(matrix.rows == matrix.cols, "{} is not square, so it is no graph", input.name());
    return {std::move(matrix.entries),
            matrix.symmetric,
            Table{input.name(), {numbered(input.name(), 1, matrix.rows)}},
            {},
            {{"from", "column"}, {"to", "row"}}};
  }
  if (input.is_text()) return {input.table(options.hints())};
  if (input.is_npz()) return input.with_npz([](const Npz& npz) { return npz.adjacency(); });
  return {input.with_array(
      [&](const NdArray& pairs) { return edges_from_array(input.name(), pairs); })};
}

Csr<float> market_rows(const MatrixMarket& matrix) {
  const std::vector<Column>& columns = matrix.entries.columns;
  const auto index = [&](int c, int64_t entry, int64_t count) {
    const int64_t number = parse_number<int64_t>(columns[c][entry]).value_or(0);
    if (number < 1 || number > count)
      fail("{}: {} is not from 1 to {}", columns[c].where(entry), excerpt(columns[c][entry]),
           count);
    return number - 1;
  };
  require(!matrix.symmetric || matrix.rows == matrix.cols, "{} is symmetric, but not square",
          matrix.entries.name);
  return group_by_row<float>(matrix.rows, matrix.cols, [&](const auto& emit) {
    for (int64_t entry = 0; entry < matrix.entries.rows(); ++entry) {
      const std::optional<float> value =
          columns.size() == 2 ? 1 : parse_number<float>(columns[2][entry]);
      if (!value)
        fail("{}: {} is not a number", columns[2].where(entry), excerpt(columns[2][entry]));
      const int64_t row = index(0, entry, matrix.rows);
      const int64_t column = index(1, entry, matrix.cols);
      emit(row, column, *value);
      if (matrix.symmetric && row != column) emit(column, row, *value);
    }
  });
}

decltype(RawTables::features) read_features(Input input, const TableOptions& options) {
  if (input.is_market()) return FeatureRows{input.name(), market_rows(input.market())};
  if (input.is_text()) return input.table(options.hints());
  if (input.is_npz())
    return FeatureRows{input.name(), input.with_npz([](const Npz& npz) { return npz.matrix(); })};
  return FeatureRows{input.name(), input.with_array([](const NdArray& rows) {
                       require(rows.shape.size() == 2, "features must be an array of [nodes, F]");
                       return non_zeros_of(rows.to_matrix());
                     })};
}

// A row for each node or graph.
std::optional<Table> read_rows(const fs::path& path, const TableOptions& options) {
  if (path.empty()) return {};
  Input input(path, options);
  if (input.is_text()) return input.table(options.hints());
  return input.with_array(
      [&](const NdArray& labels) { return nodes_from_labels(input.name(), labels); });
}

std::optional<fs::path> content_file_in(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".content") return entry.path();
  }
  return {};
}

// NAME.cites has rows of (cited, citing), and NAME.content rows of id, words and class.
RawTables read_linqs(const fs::path& path, const TableOptions& options) {
  const bool loose =
      fs::is_directory(path) || path.extension() == ".content" || path.extension() == ".cites";
  std::vector<Member> members = loose ? std::vector<Member>() : unpack(path);
  const auto part = [&](const char* extension) {
    if (loose)
      return Input(content_file_in(path).value_or(path).replace_extension(extension), options);
    const auto found = std::ranges::find_if(
        members, [&](const Member& m) { return m.name.extension() == extension; });
    require(found != members.end(), "{} holds no {} file, so it is no LINQS data set",
            path.string(), extension);
    return Input(fmt::format("{}:{}", path.string(), found->name.string()),
                 {{{}, std::move(found->bytes)}}, options);
  };
  const DelimitedHints plain = {' ', false};
  RawTables raw = {part(".cites").table(plain), false, part(".content").table(plain)};
  raw.implied = {{"from", "2"}, {"to", "1"}, {"target", raw.nodes->columns.back().name}};
  return raw;
}

}  // namespace

bool is_table_bundle(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (path.empty()) return false;
  return content_file_in(path) || is_ogb_set(path) || is_tu_set(path) ||
         std::ranges::any_of(std::array{".npz", ".tgz", ".tar.gz", ".content", ".cites"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

bool is_part_of_a_bundle(const fs::path& file) {
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  const bool in_ogb = (is_ogb_set(folder) && !fs::exists(folder / "raw")) ||
                      (folder.parent_path().filename() == "split" &&
                       is_ogb_set(folder.parent_path().parent_path()));
  return file.extension() == ".cites" || file.extension() == ".content" || in_ogb ||
         (file.extension() == ".txt" && is_tu_set(folder));
}

RawTables read_tables(const TableFiles& files, const TableOptions& options) {
  if (lower_case(files.bundle.extension().string()) == ".npz") {
    const Input input(files.bundle, options);
    require(input.is_npz(), "{} is not an npz file", input.name());
    return input.with_npz([&](const Npz& npz) { return npz.data_set(options); });
  }
  if (!files.bundle.empty()) {
    if (is_ogb_set(files.bundle)) return read_ogb_set(files.bundle, options);
    return is_tu_set(files.bundle) ? read_tu_set(files.bundle) : read_linqs(files.bundle, options);
  }

  RawTables raw =
      files.edges.empty() ? RawTables() : read_edges(Input(files.edges, options), options);
  if (!files.nodes.empty()) raw.nodes = read_rows(files.nodes, options);
  raw.graphs = read_rows(files.graphs, options);
  raw.to_nodes = read_rows(files.to_nodes, options);
  if (!files.features.empty())
    raw.features = read_features(Input(files.features, options), options);
  return raw;
}

RawTables tables_of(const Dataset& dataset) {
  const std::string& name = dataset.name;
  const Column ids = numbered(name, 0, dataset.graph.node_count());
  RawTables raw = {
      {name, {ids.select(dataset.graph.senders()), ids.select(dataset.graph.receivers())}},
      false,
      Table{name, {ids}}};
  raw.edges.columns[0].name = "from";
  raw.edges.columns[1].name = "to";
  if (dataset.feature_count() > 0)
    raw.features = FeatureRows{name, sparse_copy(dataset.features), true};
  return raw;
}

Csr<float> sparse_copy(const Features& features) {
  if (const auto* sparse = std::get_if<Csr<float>>(&features)) {
    check_csr(*sparse);
    return *sparse;
  }
  const auto* owned = std::get_if<Matrix<float>>(&features);
  return non_zeros_of(owned != nullptr ? owned->view() : std::get<ConstView<float>>(features));
}

Column numbered(const std::string& table, int64_t first, int64_t count) {
  ColumnBuilder ids(table, "id");
  for (int64_t id = first; id < first + count; ++id) ids.add(id);
  return std::move(ids).finish();
}

Csr<float> non_zeros_of(ConstView<float> dense) {
  return group_by_row<float>(dense.rows, dense.cols, [&](const auto& emit) {
    for (int64_t row = 0; row < dense.rows; ++row) {
      for (int64_t column = 0; column < dense.cols; ++column) {
        if (dense(row, column) != 0) emit(row, column, dense(row, column));
      }
    }
  });
}

}  // namespace flashgat
