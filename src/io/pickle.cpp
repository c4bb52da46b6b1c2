#include "io/pickle.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/text.h"
#include "io/byte_reader.h"

namespace flashgat {
namespace {

using Kind = PickleValue::Kind;

constexpr size_t kMaxValues = 50'000'000;

struct Callable {
  std::string_view name;
  Kind makes;  // none for a type that may be an argument but is never called
};

constexpr auto kCallables = std::to_array<Callable>({
    {"numpy.core.multiarray._reconstruct", Kind::array},
    {"numpy._core.multiarray._reconstruct", Kind::array},
    {"numpy.core.numeric._frombuffer", Kind::array_from_buffer},
    {"numpy._core.numeric._frombuffer", Kind::array_from_buffer},
    {"numpy.ndarray", Kind::none},
    {"numpy.dtype", Kind::dtype},
    {"scipy.sparse.csr.csr_matrix", Kind::csr_matrix},
    {"scipy.sparse._csr.csr_matrix", Kind::csr_matrix},
    {"scipy.sparse._csr.csr_array", Kind::csr_matrix},
    {"collections.defaultdict", Kind::dict},
    {"__builtin__.list", Kind::none},
    {"builtins.list", Kind::none},
    {"_codecs.encode", Kind::latin1_bytes},  // how Python 3 writes bytes in protocol 2
    {"__builtin__.bytes", Kind::text},       // and empty bytes
});

// The names are those of Python's pickletools.
enum class Op : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binbytes = 'B',
  short_binbytes = 'C',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8A,
  short_binunicode = 0x8C,
  binunicode8 = 0x8D,
  binbytes8 = 0x8E,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
  bytearray8 = 0x96,
};

class Machine {
 public:
  Machine(std::string_view bytes, std::deque<PickleValue>& values) : in_(bytes), values_(values) {}

  const PickleValue* run() {
    for (Op op = in_.read<Op>(); op != Op::stop; op = in_.read<Op>()) step(op);
    return pop();
  }

 private:
  void step(Op op) {  // NOLINT(readability-function-size): a table, with a line for each opcode
    switch (op) {
      case Op::proto:
        in_.take(1);
        return;
      case Op::frame:
        in_.take(8);
        return;
      case Op::mark:
        marks_.push_back(stack_.size());
        return;

      case Op::none:
        push(Kind::none);
        return;
      case Op::newtrue:
        return push_integer(1);
      case Op::newfalse:
        return push_integer(0);
      case Op::binint:
        return push_integer(in_.read<int32_t>());
      case Op::binint1:
        return push_integer(in_.read<uint8_t>());
      case Op::binint2:
        return push_integer(in_.read<uint16_t>());
      case Op::long1:
        return push_long(in_.counted<uint8_t>());

      case Op::short_binstring:
      case Op::short_binbytes:
      case Op::short_binunicode:
        return push_text(in_.counted<uint8_t>());
      case Op::binstring:
      case Op::binbytes:
      case Op::binunicode:
        return push_text(in_.counted<uint32_t>());
      case Op::binbytes8:
      case Op::binunicode8:
      case Op::bytearray8:
        return push_text(in_.counted<uint64_t>());

      case Op::empty_dict:
        push(Kind::dict);
        return;
      case Op::empty_list:
      case Op::empty_tuple:
        return push_tuple(0);
      case Op::tuple1:
        return push_tuple(1);
      case Op::tuple2:
        return push_tuple(2);
      case Op::tuple3:
        return push_tuple(3);
      case Op::tuple:
        return push_tuple(since_mark());
      case Op::append:
        return extend(Kind::sequence, 1);
      case Op::appends:
        return extend(Kind::sequence, since_mark());
      case Op::setitem:
        return extend(Kind::dict, 2);
      case Op::setitems:
        return extend(Kind::dict, since_mark());

      case Op::binput:
        return remember(in_.read<uint8_t>());
      case Op::long_binput:
        return remember(in_.read<uint32_t>());
      case Op::memoize:
        return remember(memo_.size());
      case Op::binget:
        return recall(in_.read<uint8_t>());
      case Op::long_binget:
        return recall(in_.read<uint32_t>());

      case Op::global: {
        const std::string_view module = in_.line();
        return push_callable(module, in_.line());
      }
      case Op::stack_global: {
        const std::string_view name = pop()->text;
        return push_callable(pop()->text, name);
      }
      case Op::reduce:
      case Op::newobj:
        return record_call();
      case Op::build: {
        const PickleValue* state = pop();
        top()->state = state;
        return;
      }
      default:
        fail(
            "the pickle has the instruction 0x{:02x} at byte {}, which plain arrays and dicts of "
            "lists do not use",
            static_cast<int>(op), in_.position() - 1);
    }
  }

  void expect(bool condition) const {
    require(condition, "the pickle is damaged at byte {}", in_.position());
  }

  PickleValue* top() const {
    expect(!stack_.empty());
    return stack_.back();
  }
  PickleValue* pop() {
    PickleValue* value = top();
    stack_.pop_back();
    return value;
  }
  std::vector<PickleValue*> pop(size_t count) {
    expect(count <= stack_.size());
    std::vector<PickleValue*> values(stack_.end() - static_cast<int64_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return values;
  }
  size_t since_mark() {
    expect(!marks_.empty() && marks_.back() <= stack_.size());
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  PickleValue& push(Kind kind) {
    require(values_.size() < kMaxValues, "the pickle holds more than {} values", kMaxValues);
    return *stack_.emplace_back(&values_.emplace_back(PickleValue{.kind = kind}));
  }
  void push_integer(int64_t value) { push(Kind::integer).integer = value; }
  void push_text(std::string_view text) { push(Kind::text).text = text; }
  void push_tuple(size_t count) {
    std::vector<PickleValue*> items = pop(count);
    push(Kind::sequence).items = std::move(items);
  }
  void push_long(std::string_view bytes) {
    require(bytes.size() <= sizeof(int64_t), "the pickle holds an integer beyond 64 bits");
    int64_t value = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    push_integer(value);
  }
  void push_callable(std::string_view module, std::string_view attribute) {
    const std::string name = fmt::format("{}.{}", module, attribute);
    const auto* known = std::ranges::find(kCallables, name, &Callable::name);
    require(known != kCallables.end(),
            "the pickle refers to {}; only NumPy arrays, SciPy CSR matrices and dicts of lists are "
            "read, and no code is run",
            excerpt(name));
    push(Kind::callable).makes = known->makes;
  }

  void extend(Kind kind, size_t count) {
    const std::vector<PickleValue*> items = pop(count);
    expect(top()->kind == kind && (kind != Kind::dict || count % 2 == 0));
    top()->items.insert(top()->items.end(), items.begin(), items.end());
  }

  void record_call() {
    constexpr size_t kMostArguments = 4;
    const PickleValue* arguments = pop();
    const Kind makes = pop()->makes;
    expect(makes != Kind::none && arguments->kind == Kind::sequence &&
           arguments->items.size() <= kMostArguments);
    PickleValue& result = push(makes);
    if (makes != Kind::dict) result.items = arguments->items;
  }

  void remember(size_t slot) { memo_[slot] = top(); }
  void recall(size_t slot) {
    const auto found = memo_.find(slot);
    expect(found != memo_.end());
    stack_.push_back(found->second);
  }

  ByteReader in_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<size_t, PickleValue*> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes) {
  require(!bytes.empty(), "the file is empty");
  require(static_cast<Op>(bytes[0]) == Op::proto,
          "not a Python pickle of protocol 2 or later: it starts with {}",
          excerpt(bytes.substr(0, 16)));
  root_ = Machine(bytes, values_).run();
}

}  // namespace flashgat
