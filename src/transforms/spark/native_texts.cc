#include <openssl/evp.h>
#include <simdutf.h>
#include <utf8proc.h>
#include <zlib.h>

#include <algorithm>
#include <bit>

#include "base/strings.h"
#include "transforms/spark/native.h"

namespace levada::transforms::spark {
namespace {

using std::int64_t;
using std::string_view;

bool IsAscii(string_view text) { return simdutf::validate_ascii(text.data(), text.size()); }
int64_t Length(string_view text) {
  return static_cast<int64_t>(simdutf::count_utf8(text.data(), text.size()));
}

/// The bytes of the first `count` characters.
std::size_t BytesOf(string_view text, int64_t count) {
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    if ((text[at] & 0xC0) != 0x80 && count-- <= 0) break;
  }
  return at;
}

string_view Substring(string_view text, int64_t position, int64_t length) {
  const int64_t start = position > 0 ? position - 1 : position < 0 ? Length(text) + position : 0;
  text.remove_prefix(BytesOf(text, start));
  return text.substr(0, BytesOf(text, length + std::min<int64_t>(start, 0)));
}

string_view SubstringIndex(string_view text, string_view delimiter, int64_t count) {
  if (delimiter.empty() || count == 0) return {};
  std::size_t at = count > 0 ? string_view::npos : text.size();
  for (int64_t left = std::abs(count); left > 0; --left) {
    if (count < 0 && at == 0) return text;
    at = count > 0 ? text.find(delimiter, at + 1) : text.rfind(delimiter, at - 1);
    if (at == string_view::npos) return text;
  }
  return count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size());
}

Result<string_view> SplitPart(string_view text, string_view delimiter, int64_t number) {
  if (number == 0) return Fail(ErrorKind::kBadData, "split_part counts from 1");
  std::vector<string_view> parts;
  for (std::size_t end = 0; !delimiter.empty() && (end = text.find(delimiter)) != string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
  }
  parts.push_back(text);
  if (std::abs(number) > std::ssize(parts)) return string_view();
  return parts[number > 0 ? number - 1 : std::ssize(parts) + number];
}

int64_t Locate(string_view wanted, string_view text, int64_t position) {
  if (position < 1 || wanted.empty()) return position < 1 ? 0 : 1;
  const std::size_t at = text.find(wanted, BytesOf(text, position - 1));
  return at == string_view::npos ? 0 : Length(text.substr(0, at)) + 1;
}

Result<std::string> Pad(string_view text, int64_t length, string_view padding, bool on_left) {
  int64_t missing = length - Length(text);
  if (missing <= 0 || padding.empty()) return std::string(Substring(text, 1, length));
  if (std::cmp_greater(missing, kLongestText))
    return Fail(ErrorKind::kBadData, "the padded text is too long");
  std::string added;
  for (const int64_t step = Length(padding); missing > 0; missing -= step)
    added += Substring(padding, 1, missing);
  return on_left ? added.append(text) : added.insert(0, text);
}

std::u32string Decode(string_view text) {
  std::u32string points(text.size(), 0);
  points.resize(simdutf::convert_utf8_to_utf32(text.data(), text.size(), points.data()));
  return points;
}

std::string Encode(const std::u32string& points) {
  std::string text(4 * points.size(), 0);
  text.resize(simdutf::convert_utf32_to_utf8(points.data(), points.size(), text.data()));
  return text;
}

std::string Reverse(string_view text) {
  std::u32string points = Decode(text);
  std::ranges::reverse(points);
  return Encode(points);
}

/// As in Java, a letter such as ß becomes several.
std::string Upper(string_view text) {
  if (IsAscii(text)) {
    std::string upper(text);
    for (char& c : upper) c = static_cast<char>(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c);
    return upper;
  }
  std::u32string upper;
  for (const char32_t point : Decode(text)) {
    std::array<utf8proc_int32_t, 4> parts{static_cast<utf8proc_int32_t>(point)};
    const bool folds = utf8proc_category(parts[0]) == UTF8PROC_CATEGORY_LL;
    const auto count =
        folds ? utf8proc_decompose_char(parts[0], parts.data(), 4, UTF8PROC_CASEFOLD, nullptr) : 1;
    for (const auto part : std::span(parts).first(count))
      upper += static_cast<char32_t>(utf8proc_toupper(part));
  }
  return Encode(upper);
}

std::string Lower(string_view text) {
  if (IsAscii(text)) return AsciiLower(text);
  const std::u32string points = Decode(text);
  const auto is_cased = [&](std::size_t at) {
    return at < points.size() && (utf8proc_islower(points[at]) != 0 || utf8proc_isupper(points[at]) != 0);
  };
  std::u32string lower;
  for (std::size_t at = 0; at < points.size(); ++at) {
    const bool is_final_sigma = points[at] == U'Σ' && is_cased(at - 1) && !is_cased(at + 1);
    lower += is_final_sigma ? U'ς' : static_cast<char32_t>(utf8proc_tolower(points[at]));
    if (points[at] == U'İ') lower += U'\u0307';
  }
  return Encode(lower);
}

std::string InitCap(string_view text) {
  std::u32string points = Decode(Lower(text));
  for (std::size_t at = 0; at < points.size(); ++at) {
    if ((at == 0 || points[at - 1] == ' ') && points[at] != U'ß') points[at] = utf8proc_totitle(points[at]);
  }
  return Encode(points);
}

std::optional<std::string> Sha2(Bytes<> data, int64_t bits) {
  const EVP_MD* method = bits == 224                ? EVP_sha224()
                         : bits == 256 || bits == 0 ? EVP_sha256()
                         : bits == 384              ? EVP_sha384()
                         : bits == 512              ? EVP_sha512()
                                                    : nullptr;
  if (method == nullptr) return std::nullopt;
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  LEVADA_CHECK(EVP_Digest(data.bytes.data(), data.bytes.size(), digest.data(), &size, method, nullptr) == 1);
  return ToHex({reinterpret_cast<const char*>(digest.data()), size});
}

int64_t Crc32(Bytes<> data) {
  return static_cast<int64_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(data.bytes.data()), data.bytes.size()));
}

/// MurmurHash3 of 32 bits, but Spark takes each byte of the tail as a signed word of its own.
int64_t HashBytes(Bytes<> data, bool is_null, int64_t seed) {
  if (is_null) return seed;
  auto hash = static_cast<std::uint32_t>(seed);
  for (string_view rest = data.bytes; !rest.empty(); rest.remove_prefix(rest.size() < 4 ? 1 : 4)) {
    const std::int32_t word =
        rest.size() < 4 ? Load<std::int8_t>(rest.data()) : Load<std::int32_t>(rest.data());
    hash ^= std::rotl(static_cast<std::uint32_t>(word) * 0xCC9E2D51U, 15) * 0x1B873593U;
    hash = (std::rotl(hash, 13) * 5) + 0xE6546B64U;
  }
  hash ^= static_cast<std::uint32_t>(data.bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return static_cast<std::int32_t>(hash ^ (hash >> 16));
}

int64_t HashNumber(int64_t number, int64_t bytes, bool is_null, int64_t seed) {
  const auto stored = std::bit_cast<std::array<char, sizeof number>>(number);
  return HashBytes({string_view(stored.data(), bytes)}, is_null, seed);
}

/// In lines, as MIME has it.
std::string Base64(Bytes<> data) {
  constexpr std::size_t kBytesPerLine = 57;
  std::string text;
  for (std::size_t at = 0; at < data.bytes.size(); at += kBytesPerLine) {
    const string_view part = data.bytes.substr(at, kBytesPerLine);
    std::array<char, 2 * kBytesPerLine> line{};
    if (at > 0) text += "\r\n";
    text.append(line.data(), simdutf::binary_to_base64(part.data(), part.size(), line.data()));
  }
  return text;
}

Result<Bytes<std::string>> FromBase64(string_view text) {
  std::string bytes(text.size(), 0);
  const simdutf::result done = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  if (done.is_err()) return Fail(ErrorKind::kBadData, "unbase64 was given what is not base64");
  bytes.resize(done.count);
  return Bytes<std::string>{std::move(bytes)};
}

std::optional<Bytes<std::string>> Unhex(string_view text) {
  std::optional<std::string> bytes = FromHex((text.size() % 2 == 0 ? "" : "0") + AsciiLower(text));
  return bytes ? std::optional(Bytes<std::string>{*std::move(bytes)}) : std::nullopt;
}

}  // namespace

void native::RegisterTexts(duckdb::Connection* connection) {
  Add<TrimControls>(connection, "trim_controls");
  Add<Substring>(connection, "substring");
  Add<SubstringIndex>(connection, "substring_index");
  Add<SplitPart>(connection, "split_part");
  Add<Locate>(connection, "locate");
  Add<Pad>(connection, "pad");
  Add<Reverse>(connection, "reverse");
  Add<Upper>(connection, "upper");
  Add<Lower>(connection, "lower");
  Add<InitCap>(connection, "initcap");
  Add<Sha2>(connection, "sha2");
  Add<Crc32>(connection, "crc32");
  Add<HashBytes>(connection, "hash_bytes");
  Add<HashNumber>(connection, "hash_number");
  Add<Base64>(connection, "base64");
  Add<FromBase64>(connection, "unbase64");
  Add<Unhex>(connection, "unhex");
}

}  // namespace levada::transforms::spark
