#include "transforms/lines/json_scanner.h"

#include <simdutf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>

#include "base/digits.h"
#endif

namespace levada::transforms {
namespace {

using Fault = JsonScanner::Fault;
using Member = JsonScanner::Member;

constexpr std::string_view kEscapes = "\"\\/bfnrt";
constexpr std::string_view kEscaped = "\"\\/\b\f\n\r\t";
constexpr std::ptrdiff_t kUnicodeEscapeSize = 6;

constexpr bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// A bit for each of the 16 bytes at `at` that is a quote, a backslash or a control character.
inline std::uint64_t SpecialsOf16(const char* at) {
  using Lanes [[gnu::vector_size(16)]] = std::uint8_t;
  Lanes lanes;
  std::memcpy(&lanes, at, sizeof lanes);
  const auto special = (lanes < ' ') | (lanes == '"') | (lanes == '\\');
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(special)));
#else
  constexpr std::uint64_t kTopBits = 0x8080808080808080;
  constexpr std::uint64_t kGather = 0x0002040810204081;  // Brings the top bits together in the top byte.
  const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2> >(special);
  return (((low & kTopBits) * kGather) >> 56) | ((((high & kTopBits) * kGather) >> 56) << 8);
#endif
}

/// The quotes, backslashes and control characters of a text, in order, and then its end. Strings in logs are
/// short, so finding these for 64 bytes at a time is twice as quick as searching each string.
class Specials {
 public:
  explicit Specials(std::string_view text) : text_(text) { Load(text.data()); }

  /// The first one after `at`, which must be before the end, and no earlier than the last answer.
  [[gnu::always_inline]] const char* After(const char* at) {
    const char* special = Next();
    while (special < at) [[unlikely]]
      special = Next();
    return special == at ? Next() : special;
  }

 private:
  static constexpr std::ptrdiff_t kBlockSize = 64;

  static std::uint64_t BitsOf(const char* block) {
    return SpecialsOf16(block) | (SpecialsOf16(block + 16) << 16) | (SpecialsOf16(block + 32) << 32) |
           (SpecialsOf16(block + 48) << 48);
  }

  [[gnu::always_inline]] const char* Next() {
    while (bits_ == 0) Load(block_ + kBlockSize);
    const char* special = block_ + std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return special;
  }

  [[gnu::always_inline]] void Load(const char* block) {
    block_ = block;
    bits_ = text_.end() - block >= kBlockSize ? BitsOf(block) : LastBits(text_, text_.end() - block);
  }

  static std::uint64_t LastBits(std::string_view text, std::ptrdiff_t left) {
    if (std::ssize(text) >= kBlockSize) {
      return ((BitsOf(text.end() - kBlockSize) >> 1) | (std::uint64_t{1} << 63)) >> (kBlockSize - 1 - left);
    }
    std::array<char, kBlockSize> padded{};
    std::ranges::copy(text, padded.begin());
    return BitsOf(padded.data());
  }

  std::string_view text_;
  const char* block_ = nullptr;
  std::uint64_t bits_ = 0;
};

/// The UTF-16 unit of the `\uXXXX` that `text` starts with, or -1.
int UnitOfEscape(std::string_view text) {
  if (!text.starts_with("\\u") || std::ssize(text) < kUnicodeEscapeSize) return -1;
  std::uint16_t unit = 0;
  const char* end = text.data() + kUnicodeEscapeSize;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? unit : -1;
}

/// One pass over one text. Each method takes the first byte of its part of the grammar, and returns the byte
/// after it, or null after a fault.
class Descent {
 public:
  Descent(std::string_view text, std::span<std::string_view> found)
      : end_(text.end()), specials_(text), found_(found) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] const char* fault_at() const { return fault_at_; }

  /// `wanted` is null if none of the object's members is.
  const char* Object(const char* at, const Member* wanted, int depth) {
    if (depth > JsonScanner::kDeepestNesting) return Stop(at, Fault::kTooDeep);
    ++at;
    if (Sees(at, '}')) return at + 1;
    while (true) {
      if (!Sees(at, '"')) return Stop(at);
      const char* name = at;
      escaped_ = false;
      at = String(at);
      if (at == nullptr) return nullptr;
      const Member* member = wanted == nullptr ? nullptr : Find(*wanted, {name, at});
      if (!Sees(at, ':')) return Stop(at);
      at = member == nullptr ? Value(at + 1, nullptr, depth) : WantedValue(at + 1, *member, depth);
      if (at == nullptr) return nullptr;
      if (!Sees(at, ',')) return Peek(at) == '}' ? at + 1 : Stop(at);
      ++at;
    }
  }

 private:
  [[nodiscard]] char Peek(const char* at) const { return at < end_ ? *at : '\0'; }

  /// Moves `at` past any blanks, and says whether `c` is there.
  [[gnu::always_inline]] bool Sees(const char*& at, char c) const {
    if (at < end_ && *at == c) [[likely]]
      return true;
    while (IsBlank(Peek(at))) ++at;
    return Peek(at) == c;
  }

  [[gnu::cold]] const char* Stop(const char* at, Fault fault = Fault::kSyntax) {
    fault_ = at == end_ ? Fault::kCutShort : fault;
    fault_at_ = at;
    return nullptr;
  }

  [[gnu::always_inline]] const char* Value(const char* at, const Member* wanted, int depth) {
    return Sees(at, '"') ? String(at) : OtherValue(at, wanted, depth);
  }

  const char* OtherValue(const char* at, const Member* wanted, int depth) {
    switch (Peek(at)) {
      case '{':
        return Object(at, wanted, depth + 1);
      case '[':
        return Array(at, depth + 1);
      case 't':
        return Word(at, "true");
      case 'f':
        return Word(at, "false");
      case 'n':
        return Word(at, "null");
      default:
        return Number(at);
    }
  }

  const char* WantedValue(const char* at, const Member& member, int depth) {
    if (!found_[member.slot].empty()) Forget(member);
    while (IsBlank(Peek(at))) ++at;
    const char* end = Value(at, member.members.empty() ? nullptr : &member, depth);
    if (end != nullptr) found_[member.slot] = {at, end};
    return end;
  }

  void Forget(const Member& member) {
    found_[member.slot] = {};
    for (const Member& inner : member.members) Forget(inner);
  }

  [[gnu::always_inline]] const Member* Find(const Member& object, std::string_view quoted) {
    const std::string_view name =
        escaped_ ? TextOfJson(quoted, name_) : std::string_view(quoted.data() + 1, quoted.size() - 2);
    for (const Member& member : object.members) {
      if (member.name.size() == name.size() && member.name[0] == name[0] && member.name == name)
        return &member;
    }
    return nullptr;
  }

  const char* Array(const char* at, int depth) {
    if (depth > JsonScanner::kDeepestNesting) return Stop(at, Fault::kTooDeep);
    ++at;
    if (Sees(at, ']')) return at + 1;
    while (true) {
      at = Value(at, nullptr, depth);
      if (at == nullptr) return nullptr;
      if (!Sees(at, ',')) return Peek(at) == ']' ? at + 1 : Stop(at);
      ++at;
    }
  }

  [[gnu::always_inline]] const char* String(const char* at) {
    at = specials_.After(at);
    return Peek(at) == '"' ? at + 1 : StringWithEscapes(at);
  }

  const char* StringWithEscapes(const char* at) {
    escaped_ = true;
    while (Peek(at) == '\\') {
      if (!kEscapes.contains(Peek(at + 1)) && UnitOfEscape({at, end_}) < 0) return Stop(at + 1);
      at = specials_.After(at + 1);
    }
    return Peek(at) == '"' ? at + 1 : Stop(at);
  }

  const char* Word(const char* at, std::string_view word) {
    const auto [wanted, found] = std::ranges::mismatch(word, std::string_view(at, end_));
    return wanted == word.end() ? found : Stop(found);
  }

  const char* Digits(const char* at) {
    if (!IsDigit(Peek(at))) return Stop(at);
    while (IsDigit(Peek(at))) ++at;
    return at;
  }

  const char* Number(const char* at) {
    if (Peek(at) == '-') ++at;
    at = Peek(at) == '0' ? at + 1 : Digits(at);
    if (at != nullptr && Peek(at) == '.') at = Digits(at + 1);
    if (at == nullptr || (Peek(at) != 'e' && Peek(at) != 'E')) return at;
    ++at;
    return Digits(Peek(at) == '+' || Peek(at) == '-' ? at + 1 : at);
  }

  const char* const end_;
  Specials specials_;
  std::span<std::string_view> found_;
  bool escaped_ = false;  ///< Whether the last member's name holds an escape.
  std::string name_;
  Fault fault_ = Fault::kNone;
  const char* fault_at_ = nullptr;
};

/// Takes the next name of a path, and the dot after it if more follows.
std::string TakeName(std::string_view& path) {
  std::string name;
  for (; !path.empty() && path.front() != '.'; path.remove_prefix(1)) {
    if (path.starts_with('\\') && path.size() > 1) path.remove_prefix(1);
    name += path.front();
  }
  if (path.size() > 1) path.remove_prefix(1);
  return name;
}

/// Takes one `\uXXXX`, or a surrogate pair of them, and appends it as UTF-8.
void TakeUnicode(std::string_view& text, std::string& out) {
  std::array<char16_t, 2> units{static_cast<char16_t>(UnitOfEscape(text))};
  text.remove_prefix(kUnicodeEscapeSize);
  units[1] = static_cast<char16_t>(UnitOfEscape(text));
  const bool is_pair = (units[0] & 0xFC00) == 0xD800 && (units[1] & 0xFC00) == 0xDC00;
  if (is_pair) text.remove_prefix(kUnicodeEscapeSize);
  std::array<char, 8> utf8{};
  const std::size_t size = simdutf::convert_utf16_to_utf8(units.data(), is_pair ? 2 : 1, utf8.data());
  out += size == 0 ? std::string_view("\uFFFD") : std::string_view(utf8.data(), size);
}

}  // namespace

Result<std::size_t> JsonScanner::Want(std::string_view path) {
  Member* member = &root_;
  std::string_view rest = path;
  do {
    const std::string name = TakeName(rest);
    if (name.empty()) return Fail(ErrorKind::kConfig, "the member '{}' has an empty name in it", path);
    const auto known = std::ranges::find(member->members, name, &Member::name);
    member = known != member->members.end() ? &*known : &member->members.emplace_back(name, slots_++);
  } while (!rest.empty());
  return member->slot;
}

JsonScanner::Outcome JsonScanner::Scan(std::string_view text, std::span<std::string_view> found) const {
  if (!text.starts_with('{')) return {Fault::kNoObject};
  std::ranges::fill(found, std::string_view());
  Descent descent(text, found);
  const char* end = descent.Object(text.data(), slots_ == 0 ? nullptr : &root_, 1);
  return {descent.fault(),
          static_cast<std::size_t>((end != nullptr ? end : descent.fault_at()) - text.data())};
}

std::string_view Describe(Fault fault) {
  static_assert(JsonScanner::kDeepestNesting == 1000);
  switch (fault) {
    case Fault::kNone:
      break;
    case Fault::kNoObject:
      return "expected a JSON object";
    case Fault::kSyntax:
      return "the JSON is not valid";
    case Fault::kCutShort:
      return "the JSON is cut short";
    case Fault::kTooDeep:
      return "the JSON nests more than 1000 deep";
  }
  return "";
}

std::size_t LeadingBlanks(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, IsBlank) - text.begin());
}

std::string_view TextOfJson(std::string_view value, std::string& scratch) {
  if (!value.starts_with('"')) return value;
  std::string_view rest = value.substr(1, value.size() - 2);
  if (!rest.contains('\\')) return rest;
  scratch.clear();
  while (!rest.empty()) {
    if (rest.starts_with("\\u")) {
      TakeUnicode(rest, scratch);
    } else if (rest.starts_with('\\')) {
      scratch += kEscaped[kEscapes.find(rest[1])];
      rest.remove_prefix(2);
    } else {
      const std::string_view plain = rest.substr(0, rest.find('\\'));
      scratch += plain;
      rest.remove_prefix(plain.size());
    }
  }
  return scratch;
}

}  // namespace levada::transforms
