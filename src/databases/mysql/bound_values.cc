#include "databases/mysql/bound_values.h"

#include <algorithm>
#include <chrono>

namespace levada::mysql {

BoundValues::BoundValues(std::size_t count) : types_at_(((count + 7) / 8) + 1) {
  const std::size_t head = types_at_ + (2 * count);
  bytes_.EndAt(std::fill_n(bytes_.Reserve(head), head, '\0'));
  bytes_.data()[types_at_ - 1] = 1;
}

void BoundValues::Add(const sql::Parameter& parameter) {
  std::visit([this](auto value) { Put(value); }, parameter);
}

void BoundValues::AddDate(const SpelledMoment& moment) { PutDay(Type::kDate, 4, moment); }

void BoundValues::AddDateTime(const SpelledMoment& moment) {
  PutDay(Type::kDateTime, 11, moment);
  const std::chrono::hh_mm_ss clock(std::chrono::microseconds(moment.clock.micros));
  bytes_.AppendValue(static_cast<std::uint8_t>(clock.hours().count()));
  bytes_.AppendValue(static_cast<std::uint8_t>(clock.minutes().count()));
  bytes_.AppendValue(static_cast<std::uint8_t>(clock.seconds().count()));
  bytes_.AppendValue(static_cast<std::uint32_t>(clock.subseconds().count()));
}

void BoundValues::Begin(Type type) { bytes_.data()[types_at_ + (2 * added_++)] = static_cast<char>(type); }

void BoundValues::Put(std::monostate /*null*/) {
  char& bits = bytes_.data()[added_ / 8];
  bits = static_cast<char>(bits | (1 << (added_ % 8)));
  Begin(Type::kNull);
}

void BoundValues::Put(std::int64_t number) {
  Begin(Type::kLongLong);
  bytes_.AppendValue(number);
}

void BoundValues::Put(double number) {
  Begin(Type::kDouble);
  bytes_.AppendValue(number);
}

void BoundValues::Put(std::string_view text, Type type) {
  constexpr std::size_t kLongestShort = 250;
  constexpr std::uint8_t kEightBytesFollow = 254;
  Begin(type);
  if (text.size() <= kLongestShort) {
    bytes_.AppendValue(static_cast<std::uint8_t>(text.size()));
  } else {
    bytes_.AppendValue(kEightBytesFollow);
    bytes_.AppendValue(std::uint64_t{text.size()});
  }
  bytes_.Append(text);
}

void BoundValues::PutDay(Type type, std::uint8_t length, const SpelledMoment& moment) {
  Begin(type);
  bytes_.AppendValue(length);
  bytes_.AppendValue(static_cast<std::uint16_t>(moment.year));
  bytes_.AppendValue(static_cast<std::uint8_t>(moment.month));
  bytes_.AppendValue(static_cast<std::uint8_t>(moment.day));
}

}  // namespace levada::mysql
