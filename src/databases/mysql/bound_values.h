#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <variant>

#include "base/byte_buffer.h"
#include "base/spelled_time.h"
#include "databases/parameter.h"

namespace levada::mysql {

/// The parameters of one run of a prepared statement, as the protocol sends them. Needs no connection, so the
/// next can be made while the server runs the last.
class BoundValues {
 public:
  /// For exactly `count` of them, which are then added in order.
  explicit BoundValues(std::size_t count);

  void Add(const sql::Parameter& parameter);

  /// These two ignore any zone.
  void AddDate(const SpelledMoment& moment);
  void AddDateTime(const SpelledMoment& moment);

  [[nodiscard]] std::string_view encoded() const { return bytes_.view(); }

 private:
  enum class Type : std::uint8_t {
    kDouble = 5,
    kNull = 6,
    kLongLong = 8,
    kDate = 10,
    kDateTime = 12,
    kBlob = 252,
    kString = 254,
  };

  void Begin(Type type);
  void Put(std::monostate null);
  void Put(std::int64_t number);
  void Put(double number);
  void Put(std::string_view text, Type type = Type::kString);
  void Put(sql::BytesParameter blob) { Put(blob.bytes, Type::kBlob); }
  void PutDay(Type type, std::uint8_t length, const SpelledMoment& moment);

  ByteBuffer bytes_;  ///< A bit for each NULL, a 1, two bytes for each type, and the values.
  std::size_t types_at_;
  std::size_t added_ = 0;
};

}  // namespace levada::mysql
