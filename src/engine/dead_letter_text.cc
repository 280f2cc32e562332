#include "engine/dead_letter_text.h"

#include <simdutf.h>
#include <nlohmann/json.hpp>

namespace levada {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kLetterVersion = 1;

std::string ToBase64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

Result<std::string> FromBase64(std::string_view text) {
  std::string bytes(simdutf::maximal_binary_length_from_base64(text.data(), text.size()), '\0');
  const simdutf::result decoded = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  if (decoded.is_err()) return Fail(ErrorKind::kBadData, "the line_base64 of this dead letter is not base64");
  bytes.resize(decoded.count);
  return bytes;
}

}  // namespace

std::string EncodeDeadLetter(const Reject& reject, bool with_bytes) {
  OrderedJson letter{{"version", kLetterVersion},
                     {"reason", reject.reason},
                     {"file", reject.log ? *reject.log : ""},
                     {"offset", reject.offset}};
  if (with_bytes && simdutf::validate_utf8(reject.bytes.data(), reject.bytes.size())) {
    letter["line"] = reject.bytes;
  } else if (with_bytes) {
    letter["line_base64"] = ToBase64(reject.bytes);
  }
  // A file's name need not be UTF-8.
  return letter.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

Result<Reject> DecodeDeadLetter(std::string_view line) {
  try {
    const OrderedJson letter = OrderedJson::parse(line);
    if (const int version = letter.at("version"); version > kLetterVersion) {
      return Fail(ErrorKind::kBadData, "this dead letter has format {}, and this levada reads only format {}",
                  version, kLetterVersion);
    }
    Reject reject{.reason = letter.at("reason"),
                  .log = std::make_shared<const std::string>(letter.at("file")),
                  .offset = letter.at("offset")};
    if (letter.contains("line")) {
      letter.at("line").get_to(reject.bytes);
    } else if (letter.contains("line_base64")) {
      reject.bytes = LEVADA_TRY(FromBase64(letter.at("line_base64").get<std::string>()));
    } else {
      return Fail(ErrorKind::kBadData, "this dead letter lacks its record, since its pipeline masks");
    }
    return reject;
  } catch (const OrderedJson::exception&) {
    return Fail(ErrorKind::kBadData, "this is not a dead letter");
  }
}

}  // namespace levada
