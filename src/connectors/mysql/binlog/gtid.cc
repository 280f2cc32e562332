#include "connectors/mysql/binlog/gtid.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <limits>
#include <span>

#include "base/byte_buffer.h"
#include "base/strings.h"
#include "base/uuid_text.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kLongestTag = 32;
constexpr std::uint64_t kLargestNumber = std::numeric_limits<std::int64_t>::max();

/// An encoded set that has tags marks both ends of its count with this.
constexpr std::uint64_t kTaggedFormat = (std::uint64_t{1} << 56) | 1;

std::string UuidText(const GtidOrigin& origin) {
  std::string text(kUuidText, '\0');
  WriteUuid(text.data(), std::bit_cast<UuidBytes>(origin.uuid));
  return text;
}

bool IsTag(std::string_view text) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && text.size() <= kLongestTag &&
         std::isdigit(static_cast<unsigned char>(text.front())) == 0 && std::ranges::all_of(text, is_word);
}

}  // namespace

std::string ToString(const Gtid& gtid) {
  if (const auto* mysql = std::get_if<MySqlGtid>(&gtid)) {
    const std::string& tag = mysql->origin.tag;
    return fmt::format("{}:{}{}{}", UuidText(mysql->origin), tag, tag.empty() ? "" : ":", mysql->number);
  }
  if (const auto* mariadb = std::get_if<MariaDbGtid>(&gtid)) {
    return fmt::format("{}-{}-{}", mariadb->domain, mariadb->server_id, mariadb->sequence);
  }
  return {};
}

std::uint64_t ReadVarint(ByteReader& in) {
  const std::uint8_t first = in.U8();
  const int extra = std::countr_one(first);
  const std::uint64_t rest = in.UInt(static_cast<std::size_t>(extra));
  return extra == 8 ? rest : ((rest << 8) | first) >> (extra + 1);
}

Result<GtidSet> GtidSet::Parse(std::string_view text) {
  GtidSet set;
  for (const std::string_view part : SplitList(text, ',')) {
    const bool understood = part.contains(':') ? set.ParseMySqlPart(part) : set.ParseMariaDbPart(part);
    if (!understood || (!set.ranges_.empty() && set.is_mariadb())) {
      return Fail(ErrorKind::kBadData, "'{}' is not part of a GTID set", part);
    }
  }
  return set;
}

bool GtidSet::ParseMySqlPart(std::string_view part) {
  const std::vector<std::string_view> fields = SplitList(part, ':');
  if (fields.size() < 2) return false;
  std::string digits(fields.front());
  std::erase(digits, '-');
  const std::string uuid = FromHex(digits).value_or("");
  GtidOrigin origin;
  if (uuid.size() != origin.uuid.size()) return false;
  std::ranges::copy(uuid, origin.uuid.begin());

  for (const std::string_view field : std::span(fields).subspan(1)) {
    if (IsTag(field)) {
      origin.tag = AsciiLower(field);
      continue;
    }
    const std::size_t dash = field.find('-');
    const auto first = ParseNumber<std::uint64_t>(field.substr(0, dash));
    const auto last =
        ParseNumber<std::uint64_t>(field.substr(dash + 1));  // The whole field if there is no dash.
    if (!first || !last || *first == 0 || *last < *first || *last >= kLargestNumber) return false;
    AddRange(origin, {*first, *last + 1});
  }
  return !IsTag(fields.back());
}

bool GtidSet::ParseMariaDbPart(std::string_view part) {
  const std::vector<std::string_view> fields = SplitList(part, '-');
  if (fields.size() != 3) return false;
  const auto domain = ParseNumber<std::uint32_t>(fields[0]);
  const auto server_id = ParseNumber<std::uint32_t>(fields[1]);
  const auto sequence = ParseNumber<std::uint64_t>(fields[2]);
  if (!domain || !server_id || !sequence) return false;
  Add(MariaDbGtid{*domain, *server_id, *sequence});
  return true;
}

Result<GtidSet> GtidSet::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  std::uint64_t origins = in.U64();
  const bool tagged = (origins & kTaggedFormat) == kTaggedFormat;
  if (tagged) origins = (origins & ~kTaggedFormat) >> 8;

  GtidSet set;
  bool valid = true;
  for (; origins > 0 && valid && in.ok(); --origins) {
    GtidOrigin origin;
    std::ranges::copy(in.Bytes(origin.uuid.size()), origin.uuid.begin());
    if (tagged) origin.tag = in.Bytes(ReadVarint(in));
    valid = origin.tag.empty() || IsTag(origin.tag);
    for (std::uint64_t count = in.U64(); count > 0 && valid; --count) {
      const Range range{in.U64(), in.U64()};
      valid = range.first > 0 && range.first < range.end && range.end <= kLargestNumber;
      if (valid) set.AddRange(origin, range);
    }
  }
  if (!valid || !in.ok()) return Fail(ErrorKind::kBadData, "a GTID set is damaged");
  return set;
}

std::string GtidSet::Encode() const {
  const bool tagged =
      std::ranges::any_of(ranges_, [](const auto& entry) { return !entry.first.tag.empty(); });
  const std::uint64_t origins = ranges_.size();
  ByteBuffer out;
  out.AppendValue(tagged ? kTaggedFormat | (origins << 8) : origins);
  for (const auto& [origin, ranges] : ranges_) {
    out.AppendValue(origin.uuid);
    if (tagged) out.AppendValue(static_cast<std::uint8_t>(origin.tag.size() << 1));  // A varint of one byte.
    out.Append(origin.tag);
    out.AppendValue(std::uint64_t{ranges.size()});
    for (const Range& range : ranges) out.AppendValue(range);
  }
  return std::string(out.view());
}

std::string GtidSet::ToString() const {
  std::string text;
  const GtidOrigin* previous = nullptr;
  for (const auto& [origin, ranges] : ranges_) {
    if (previous == nullptr || previous->uuid != origin.uuid)
      text += (text.empty() ? "" : ",") + UuidText(origin);
    previous = &origin;
    if (!origin.tag.empty()) text += ":" + origin.tag;
    for (const Range& range : ranges) {
      text += fmt::format(":{}", range.first);
      if (range.end > range.first + 1) text += fmt::format("-{}", range.end - 1);
    }
  }
  for (const auto& [domain, last] : domains_) text += (text.empty() ? "" : ",") + mysql::ToString(last);
  return text;
}

void GtidSet::Add(const Gtid& gtid) {
  if (const auto* mysql = std::get_if<MySqlGtid>(&gtid))
    AddRange(mysql->origin, {mysql->number, mysql->number + 1});
  if (const auto* mariadb = std::get_if<MariaDbGtid>(&gtid)) domains_[mariadb->domain] = *mariadb;
}

void GtidSet::AddEarlier(const GtidSet& earlier) {
  for (const auto& [origin, ranges] : earlier.ranges_) {
    for (const Range& range : ranges) AddRange(origin, range);
  }
  domains_.insert(earlier.domains_.begin(), earlier.domains_.end());
}

void GtidSet::AddRange(const GtidOrigin& origin, Range range) {
  std::vector<Range>& ranges = ranges_[origin];
  const auto from = std::ranges::lower_bound(ranges, range.first, {}, &Range::end);
  const auto to = std::ranges::upper_bound(ranges, range.end, {}, &Range::first);
  if (from == to) {
    ranges.insert(from, range);
    return;
  }
  *from = {std::min(from->first, range.first), std::max(std::prev(to)->end, range.end)};
  ranges.erase(std::next(from), to);
}

GtidSet GtidSet::Minus(const GtidSet& other) const {
  GtidSet missing;
  for (const auto& [origin, ranges] : ranges_) {
    const auto found = other.ranges_.find(origin);
    const auto theirs = found == other.ranges_.end() ? std::span<const Range>() : std::span(found->second);
    for (Range rest : ranges) {
      for (auto cut = std::ranges::upper_bound(theirs, rest.first, {}, &Range::end);
           cut != theirs.end() && cut->first < rest.end; ++cut) {
        if (rest.first < cut->first) missing.AddRange(origin, {rest.first, cut->first});
        rest.first = cut->end;
      }
      if (rest.first < rest.end) missing.AddRange(origin, rest);
    }
  }
  for (const auto& [domain, last] : domains_) {
    const auto theirs = other.domains_.find(domain);
    if (theirs == other.domains_.end() || theirs->second.sequence < last.sequence) missing.Add(last);
  }
  return missing;
}

}  // namespace levada::mysql
