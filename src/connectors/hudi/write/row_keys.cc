#include "connectors/hudi/write/row_keys.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/ranges.h>
#include <simdutf.h>

#include <algorithm>
#include <climits>

#include "base/strings.h"
#include "connectors/hudi/format/fields.h"
#include "connectors/hudi/format/file_names.h"
#include "connectors/hudi/format/rows.h"
#include "connectors/hudi/table/key_table.h"
#include "connectors/hudi/write/wanted_layout.h"

namespace levada::hudi {
namespace {

constexpr std::string_view kNull = "__null__";
constexpr std::string_view kEmpty = "__empty__";
constexpr std::string_view kHex = "__hex__";

std::vector<ValueText> Bind(const arrow::RecordBatch& rows, const auto& columns, auto name,
                            const Layout& layout) {
  std::vector<ValueText> bound;
  bound.reserve(columns.size());
  for (const auto& column : columns)
    bound.emplace_back(rows, std::invoke(name, column), layout.spelling.prints_timestamps);
  return bound;
}

bool AllNull(const std::vector<ValueText>& columns, std::size_t row) {
  return std::ranges::all_of(columns, [&](const ValueText& column) { return column.IsNull(row); });
}

/// As Hudi escapes a partition's value.
void EscapeFrom(std::size_t start, std::string& path) {
  static constexpr auto kEscaped = [] {
    std::array<bool, 256> escaped{};
    std::fill_n(escaped.begin(), ' ', true);
    for (const char c : std::string_view("\x7F\"#%'*/:=?\\{[]^")) escaped[c] = true;
    return escaped;
  }();
  for (std::size_t at = start; at < path.size(); ++at) {
    const auto c = static_cast<unsigned char>(path[at]);
    if (!kEscaped[c]) continue;
    path.replace(at, 1, fmt::format("%{:02X}", c));
    at += 2;
  }
}

std::uint32_t JavaHash(std::string_view text) {
  std::u16string units(text.size(), u'\0');
  units.resize(simdutf::convert_utf8_to_utf16(text.data(), text.size(), units.data()));
  std::uint32_t hash = 0;
  for (const char16_t unit : units) hash = (31 * hash) + unit;
  return hash;
}

}  // namespace

RowKeys::RowKeys(const Layout& layout, const arrow::RecordBatch& rows)
    : layout_(layout),
      key_(Bind(rows, layout.key.empty() ? layout.source_columns : layout.key, std::identity(), layout)),
      partition_(Bind(rows, layout.partition, &PartitionField::input, layout)),
      clock_(layout.times),
      names_fields_(layout.key.size() > 1 || layout.spelling.names_one_field) {}

bool RowKeys::Key(std::size_t row, std::string& key) const {
  key.clear();
  if (layout_.key.empty()) {
    HashValues(row, key);
    return true;
  }
  if (AllNull(key_, row)) return false;
  for (std::size_t part = 0; part < key_.size(); ++part) {
    if (part > 0) key += ',';
    if (names_fields_) key.append(layout_.key[part]).push_back(':');
    AppendKeyPart(part, row, key);
  }
  return true;
}

void RowKeys::AppendKeyPart(std::size_t part, std::size_t row, std::string& key) const {
  if (key_[part].IsNull(row)) {
    key += kNull;
    return;
  }
  const std::size_t start = key.size();
  key_[part].Append(row, key);
  const std::string_view value = std::string_view(key).substr(start);
  const bool has_separator =
      part + 1 < key_.size() && value.contains(',') && value.contains("," + layout_.key[part + 1] + ":");
  if (value.empty()) {
    key += kEmpty;
  } else if (!layout_.is_foreign &&
             (has_separator || value == kNull || value == kEmpty || value.starts_with(kHex))) {
    key.replace(start, value.size(), std::string(kHex) + ToHex(value));
  }
}

/// Nulls count for nothing, so that adding a column changes no key.
void RowKeys::HashValues(std::size_t row, std::string& key) const {
  for (std::size_t column = 0; column < key_.size(); ++column) {
    if (key_[column].IsNull(row)) continue;
    const std::size_t start = key.size();
    key_[column].Append(row, key);
    key += fmt::format(":{}:{};", key.size() - start, layout_.source_columns[column]);
  }
  const KeyHash hash = KeyHash::Of(key);
  key = fmt::format("{:016x}{:016x}", hash.high, hash.low);
}

Result<void> RowKeys::Partition(std::size_t row, std::string& path) const {
  path.clear();
  for (std::size_t part = 0; part < partition_.size(); ++part) {
    if (part > 0) path += '/';
    std::string fault = AppendDirectory(part, row, path);
    if (!fault.empty()) return Fail(ErrorKind::kBadData, "a row has no partition: {}", fault);
  }
  return {};
}

std::optional<std::int64_t> RowKeys::ClockOf(std::size_t part, std::size_t row) const {
  const ValueText& column = partition_[part];
  const std::optional<std::int64_t> clock = column.TimeAt(row, layout_.times.unit, clock_);
  // A date that is not in the calendar is null here.
  if (clock || !(column.IsNull(row) || column.holds_times())) return clock;
  // Hudi takes a null for the start of 1970, or for the number 1.
  const bool is_hudis_number = layout_.partition[part].origin.empty() && column.holds_integers();
  return clock_.At(is_hudis_number ? MicrosPer(layout_.times.unit) : 0);
}

BatchPtr RowKeys::WithTimeColumns(BatchPtr rows) const {
  std::string text;
  for (std::size_t part = 0; part < partition_.size(); ++part) {
    const PartitionField& field = layout_.partition[part];
    if (field.origin.empty()) continue;
    TextColumn texts;
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      text.clear();
      if (const std::optional<std::int64_t> clock = ClockOf(part, row))
        AppendTime(field.time_pattern, *clock, text);
      texts.Add(text);
    }
    arrow::ArrayVector columns = rows->columns();
    columns.at(FindField(rows->schema()->fields(), field.column)) = texts.Finish();
    rows = arrow::RecordBatch::Make(rows->schema(), rows->num_rows(), std::move(columns));
  }
  return rows;
}

std::string RowKeys::AppendDirectory(std::size_t part, std::size_t row, std::string& path) const {
  const PartitionField& field = layout_.partition[part];
  const ValueText& column = partition_[part];
  const std::size_t start = path.size();
  if (layout_.hive_style) path.append(field.column).push_back('=');
  const std::size_t value = path.size();
  if (!field.time_pattern.empty()) {
    const std::optional<std::int64_t> clock = ClockOf(part, row);
    if (!clock) return fmt::format("its '{}' is not a time", field.input());
    AppendTime(field.time_pattern, *clock, path);
  } else if (!column.IsNull(row)) {
    column.Append(row, path);
  }
  // A table of levada's whose pattern has slashes tells Hudi to escape nothing.
  if (layout_.url_encode && (layout_.is_foreign || !field.time_pattern.contains('/'))) {
    EscapeFrom(value, path);
    if (path[start] == '.' && IsReservedPath(std::string_view(path).substr(start)))
      path.replace(start, 1, "%2E");
  } else if (const auto directory = std::string_view(path).substr(start);
             IsReservedPath(directory) || directory.contains('\0')) {
    return fmt::format("its '{}' cannot name a directory without url_encode", field.column);
  }
  if (path.size() == value) path += kDefaultPartition;
  if (path.size() - start <= NAME_MAX) return "";
  return fmt::format("its '{}' is too long to name a directory", field.column);
}

std::uint32_t RowKeys::Bucket(std::size_t row) const {
  std::uint32_t hash = 1;
  std::string value;
  for (std::size_t part = 0; part < key_.size(); ++part) {
    const auto is_it = [&](const std::string& name) { return EqualsIgnoringCase(name, layout_.key[part]); };
    if (!layout_.bucket_key.empty() && std::ranges::none_of(layout_.bucket_key, is_it)) continue;
    value.clear();
    if (key_.size() == 1 && names_fields_ && layout_.spelling.hashes_name) value = layout_.key[part] + ':';
    AppendKeyPart(part, row, value);
    const bool stands_in = key_.size() > 1 && (value == kNull || value == kEmpty);
    hash = (31 * hash) + (stands_in ? 0 : JavaHash(value));
  }
  return (hash & INT_MAX) % layout_.buckets;
}

std::string RowKeys::Fault(std::size_t row) const {
  if (!key_.empty() && AllNull(key_, row)) {
    return fmt::format("it has no '{}' for a key", fmt::join(layout_.key, "' or '"));
  }
  for (std::size_t part = 0; part < partition_.size(); ++part) {
    const PartitionField& field = layout_.partition[part];
    // Most values are too short to be too long, even if every byte is escaped.
    const bool is_short = (3 * partition_[part].TextSize(row)) + field.column.size() < NAME_MAX;
    if (is_short && field.time_pattern.empty() && layout_.url_encode) continue;
    std::string path;
    std::string fault = AppendDirectory(part, row, path);
    if (!fault.empty()) return fault;
  }
  return "";
}

std::string TakeRank(const MergeRule& rule, const RowMerits& merits, std::size_t row, Rank& rank) {
  if (const std::string* name = merits.Unranked(row); name != nullptr && rule.orders_logs) {
    return fmt::format("it has no '{}' to be ordered by", *name);
  }
  if (merits.RankOf(row, rank)) return "";
  return fmt::format("its '{}' is longer than the {} bytes of an ordering value",
                     fmt::join(rule.ordering, "' with '"), kMostRankBytes);
}

RecordCheck::RecordCheck(const Settings& settings, const arrow::RecordBatch& rows)
    : operation_(settings.operation),
      layout_(AskedLayout(settings)),
      rule_(MergeRule::Of(layout_)),
      keys_(layout_, rows),
      merits_(rule_, rows) {}

std::string RecordCheck::Fault(std::size_t row) const {
  if (operation_ == Operation::kDeletePartition) return "";
  std::string fault = keys_.Fault(row);
  if (!fault.empty() || operation_ == Operation::kDelete) return fault;
  Rank rank;
  return TakeRank(rule_, merits_, row, rank);
}

}  // namespace levada::hudi
