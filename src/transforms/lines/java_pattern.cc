#include "transforms/lines/java_pattern.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "base/digits.h"
#include "base/strings.h"

namespace levada::transforms {
namespace {

constexpr std::string_view kLineEnds = R"(\n\r\x{85}\x{2028}\x{2029})";
constexpr std::string_view kWord = R"([\p{L}\p{Nd}_])";
constexpr auto kPosixClasses =
    std::to_array<std::string_view>({"Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph",
                                     "Print", "Blank", "Cntrl", "XDigit", "Space"});

class Translator {
 public:
  explicit Translator(std::string_view java) : rest_(java) {}

  Result<JavaPattern> Run() && {
    while (!rest_.empty()) {
      const char c = Take();
      if (c == '\\') {
        LEVADA_TRY(Escape());
      } else if (flags().comments && (c == '#' || std::isspace(static_cast<unsigned char>(c)) != 0)) {
        if (c == '#') TakeThrough("\n");
      } else if (class_depth_ > 0) {
        InClass(c);
      } else if (c == '(') {
        LEVADA_TRY(Group());
      } else {
        OutsideClass(c);
      }
    }
    return std::move(out_);
  }

 private:
  /// The flags whose effect is spelled out here.
  struct Flags {
    bool dot_all = false, multiline = false, unix_lines = false, comments = false;
  };

  Flags& flags() { return flags_.back(); }

  char Take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  bool Skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// Takes all up to `ender`, and drops that too.
  std::string_view TakeThrough(std::string_view ender) {
    const std::string_view taken = rest_.substr(0, rest_.find(ender));
    rest_.remove_prefix(taken.size());
    Skip(ender);
    return taken;
  }

  void Put(std::string_view pcre2, std::string_view re2) {
    out_.pcre2 += pcre2;
    out_.re2 += re2;
  }
  void Put(std::string_view both) { Put(both, both); }

  void PutLiteral(char c) {
    if (std::ispunct(static_cast<unsigned char>(c)) != 0) Put("\\");
    Put({&c, 1});
  }

  void PutPosixClass(std::string_view name, bool negated) {
    const std::string posix = fmt::format("[:{}{}:]", negated ? "^" : "", AsciiLower(name));
    Put(class_depth_ > 0 ? posix : "[" + posix + "]");
  }

  std::string_view LineEnds() { return flags().unix_lines ? R"(\n)" : kLineEnds; }

  void PutLineEnd(bool of_any_line) {
    out_.re2_needs_one_line = true;
    const std::string_view guard = flags().unix_lines ? "" : R"((?!(?<=\r)\n))";  // Not inside a CRLF.
    const std::string_view crlf = flags().unix_lines ? "" : R"(\r\n|)";
    Put(of_any_line ? fmt::format(R"((?:{}(?=[{}]|\z)))", guard, LineEnds())
                    : fmt::format(R"((?:{}(?=(?:{}[{}])?\z)))", guard, crlf, LineEnds()),
        R"(\z)");
  }

  void OutsideClass(char c) {
    if (c == '.') {
      Put(flags().dot_all ? "(?s:.)" : fmt::format("[^{}]", LineEnds()));
    } else if (c == '$') {
      PutLineEnd(flags().multiline);
    } else if (c == '^' && flags().multiline) {
      out_.needs_pcre2 = true;
      Put(fmt::format(R"((?:(?<![^{}])(?!\z|(?<=\r)\n)))", LineEnds()));
    } else if (c == '[') {
      OpenClass();
    } else if (c == '{' && (rest_.empty() || !IsDigit(rest_.front()))) {
      PutLiteral(c);
    } else {
      if (c == ')' && flags_.size() > 1) flags_.pop_back();
      Put({&c, 1});
    }
  }

  void OpenClass() {
    ++class_depth_;
    Put(Skip("^") ? "[^" : "[");
    if (Skip("]")) PutLiteral(']');
  }

  void InClass(char c) {
    if (c == '[' || (c == '&' && Skip("&"))) {
      out_.needs_pcre2 = out_.has_set_operators = true;
      c == '[' ? OpenClass() : Put("&&");
    } else if (c == ']') {
      --class_depth_;
      Put("]");
    } else if (c == '-' && !out_.pcre2.ends_with('-') && !rest_.starts_with('[') && !FollowsSet()) {
      Put("-");
    } else {
      PutLiteral(c);
    }
  }

  /// Java takes the hyphen of `[\w-.]` for itself, where PCRE2 sees a faulty range.
  [[nodiscard]] bool FollowsSet() const { return set_ended_at_ == out_.pcre2.size(); }

  Result<void> Group() {
    flags_.push_back(flags());
    const std::size_t end = rest_.find_first_not_of("idmsuxU-", 1);
    if (!rest_.starts_with('?') || end == std::string_view::npos ||
        (rest_[end] != ':' && rest_[end] != ')')) {
      Put("(");
      return {};
    }
    std::string_view case_flag;
    bool on = true;
    for (const char flag : rest_.substr(1, end - 1)) {
      if (flag == 'U') {
        return Fail(ErrorKind::kConfig, "the flag U is not supported").Hint(R"(use classes such as \p{{L}})");
      }
      if (flag == '-') on = false;
      if (flag == 'i') case_flag = on ? "i" : "-i";
      if (flag == 's') flags().dot_all = on;
      if (flag == 'm') flags().multiline = on;
      if (flag == 'd') flags().unix_lines = on;
      if (flag == 'x') flags().comments = on;
    }
    const char ender = rest_[end];
    rest_.remove_prefix(end + 1);
    if (ender == ')') flags_.erase(flags_.end() - 2);
    if (ender == ':' || !case_flag.empty()) Put(fmt::format("(?{}{}", case_flag, ender));
    return {};
  }

  Result<void> Escape() {
    if (rest_.empty()) return Fail(ErrorKind::kConfig, "it ends with a backslash");
    const char c = Take();
    if (std::isalnum(static_cast<unsigned char>(c)) == 0) {
      PutLiteral(c);
    } else if (c == 'Q') {
      for (const char quoted : TakeThrough(R"(\E)")) PutLiteral(quoted);
    } else if (c == 'u' || c == '0') {
      const unsigned code = LEVADA_TRY(c == 'u' ? TakeUnicode() : TakeOctal());
      Put(fmt::format(R"(\x{{{:x}}})", code));
    } else if (c == 'p' || c == 'P') {
      Property(c == 'P');
    } else if (c == 's' || c == 'S') {
      PutPosixClass("space", c == 'S');
    } else if (c == 'Z') {
      PutLineEnd(false);
    } else if (c == 'b' || c == 'B') {
      // Up to Java 18, which is past the last that Flume runs on, any script's letters make a word.
      out_.re2_needs_ascii = true;
      Put(fmt::format("(?(?<={0})(?{1}{0})|(?{2}{0}))", kWord, c == 'b' ? '!' : '=', c == 'b' ? '=' : '!'),
          c == 'b' ? R"(\b)" : R"(\B)");
    } else if (c == 'C' || c == 'K') {
      return Fail(ErrorKind::kConfig, "\\{} is not supported", c);
    } else {
      out_.needs_pcre2 |= IsDigit(c) || c == 'v';
      Put(fmt::format("\\{}", c));
      if (c == 'x' && Skip("{")) Put(fmt::format("{{{}}}", TakeThrough("}")));
      if (c == 'c' && !rest_.empty()) Put(std::string(1, Take()));
    }
    if (std::string_view("dDwWsShHvVpP").contains(c)) set_ended_at_ = out_.pcre2.size();
    return {};
  }

  Result<unsigned> TakeNumber(std::size_t least_digits, std::size_t most_digits, int base) {
    const std::string_view digits = rest_.substr(0, most_digits);
    unsigned value = 0;
    const auto count = static_cast<std::size_t>(
        std::from_chars(digits.begin(), digits.end(), value, base).ptr - digits.begin());
    if (count < least_digits) return Fail(ErrorKind::kConfig, "an escape lacks its digits");
    rest_.remove_prefix(count);
    return value;
  }

  Result<unsigned> TakeOctal() { return TakeNumber(1, !rest_.empty() && rest_.front() <= '3' ? 3 : 2, 8); }

  Result<unsigned> TakeUnicode() {
    const unsigned unit = LEVADA_TRY(TakeNumber(4, 4, 16));
    if ((unit & 0xFC00) != 0xD800 || !Skip("\\u")) return unit;
    return 0x10000 + ((unit & 0x3FF) << 10) + (LEVADA_TRY(TakeNumber(4, 4, 16)) & 0x3FF);
  }

  void Property(bool negated) {
    const bool braced = Skip("{");
    std::string_view name = braced ? TakeThrough("}") : rest_.substr(0, 1);
    if (!braced) rest_.remove_prefix(name.size());
    if (std::ranges::contains(kPosixClasses, name)) {
      PutPosixClass(name, negated);
      return;
    }
    for (const std::string_view prefix : {"Is", "script=", "sc=", "general_category=", "gc="}) {
      if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    // To PCRE2 a script's bare name also takes in the marks that it shares with others.
    const bool is_script = name.size() > 2 && IsScript(name);
    const char letter = negated ? 'P' : 'p';
    Put(fmt::format(R"(\{}{{{}{}}})", letter, is_script ? "sc:" : "", name),
        fmt::format(R"(\{}{{{}}})", letter, name));
  }

  static bool IsScript(std::string_view name) {
    return RE2(fmt::format(R"(\p{{{}}})", name), RE2::Quiet).ok();
  }

  std::string_view rest_;
  std::vector<Flags> flags_{Flags()};  ///< One for the whole, and one for each open group.
  int class_depth_ = 0;
  std::optional<std::size_t> set_ended_at_;  ///< The size of the output after the last `\d` or the like.
  JavaPattern out_;
};

}  // namespace

Result<JavaPattern> JavaPattern::Translate(std::string_view java) { return Translator(java).Run(); }

}  // namespace levada::transforms
