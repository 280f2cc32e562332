#include "formats/lines/encoding.h"

#include <iconv.h>
#include <simdutf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

#include "base/strings.h"

namespace levada::lines {
namespace {

using namespace std::string_view_literals;

constexpr const char* kUtf8Name = "UTF-8";

/// A byte of TSCII can stand for four letters, each of three bytes.
constexpr std::size_t kMostGrowth = 12;

const Encoding kUtf8{.name = kUtf8Name};
const Encoding kUtf16Le{"UTF-16LE", "\n\0"sv, "\r\0"sv, "\xFF\xFE"};
const Encoding kUtf16Be{"UTF-16BE", "\0\n"sv, "\0\r"sv, "\xFE\xFF"};

iconv_t OpenConverter(const std::string& from) {
  iconv_t converter = iconv_open(kUtf8Name, from.c_str());
  return reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter;
}

}  // namespace

Result<Encoding> Encoding::Named(std::string_view name) {
  if (name.empty()) return Encoding{};
  std::string plain = AsciiLower(name);
  std::erase_if(plain, [](char c) { return c == '-' || c == '_'; });
  if (plain == "utf8") return kUtf8;
  if (plain == "utf16le") return kUtf16Le;
  if (plain == "utf16be" || plain == "utf16") return kUtf16Be;

  Encoding encoding{.name = std::string(name)};
  // After a slash, iconv would take an order to drop what it cannot decode.
  iconv_t converter = name.contains('/') ? nullptr : OpenConverter(encoding.name);
  if (converter == nullptr) {
    return Fail(ErrorKind::kConfig, "the charset '{}' is not known", name)
        .Hint("use a name that iconv knows, such as utf-8, utf-16le, gbk, gb18030, shift_jis or latin1");
  }
  iconv_close(converter);

  ByteBuffer probe;
  if (!Transcoder(encoding).Append("\r\n", probe) || probe.view() != "\r\n")
    return Fail(ErrorKind::kConfig, "the charset '{}' ends lines neither as ASCII nor as UTF-16 does", name);
  return encoding;
}

const Encoding& Encoding::OrMarkedIn(std::string_view head) const {
  if (head.starts_with(kUtf16Le.mark)) return kUtf16Le;
  if (head.starts_with(kUtf16Be.mark)) return kUtf16Be;
  return head.starts_with(kUtf8.mark) && !name.empty() ? kUtf8 : *this;
}

std::size_t Encoding::EndOfLine(std::string_view bytes, std::size_t from) const {
  const std::size_t place = newline.find('\n');
  for (std::size_t at = bytes.find('\n', from + place); at != std::string_view::npos;
       at = bytes.find('\n', at + 1)) {
    if (unit() == 1) return at + 1;
    const std::size_t start = at - place;
    if (start % 2 == 0 && bytes.substr(start).starts_with(newline)) return start + 2;
  }
  return std::string_view::npos;
}

std::size_t Encoding::EndOfLastLine(std::string_view bytes) const {
  if (unit() == 1) {
    const void* last = bytes.empty() ? nullptr : ::memrchr(bytes.data(), '\n', bytes.size());
    return last == nullptr ? 0 : static_cast<const char*>(last) - bytes.data() + 1;
  }
  std::size_t end = WholeUnits(bytes.size());
  while (end > 0 && !bytes.substr(0, end).ends_with(newline)) end -= unit();
  return end;
}

Transcoder::Transcoder(const Encoding& encoding) : validates_(encoding.name == kUtf8Name) {
  if (encoding.name.empty() || validates_) return;
  converter_ = OpenConverter(encoding.name);
  if (converter_ == nullptr) throw std::bad_alloc();  // The name is known, so nothing else can be lacking.
}

Transcoder::~Transcoder() {
  if (converter_ != nullptr) iconv_close(converter_);
}

bool Transcoder::Append(std::string_view text, ByteBuffer& out) {
  if (converter_ == nullptr) {
    out.Append(text);
    return !validates_ || simdutf::validate_utf8(text.data(), text.size());
  }
  if (text.empty()) return true;
  char* from = const_cast<char*>(text.data());
  std::size_t left = text.size();
  std::size_t room = (left + 1) * kMostGrowth;
  char* to = out.Reserve(room);
  iconv(converter_, &from, &left, &to, &room);
  iconv(converter_, nullptr, nullptr, &to, &room);  // Each line starts in the initial state.
  out.EndAt(to);
  return left == 0;
}

}  // namespace levada::lines
