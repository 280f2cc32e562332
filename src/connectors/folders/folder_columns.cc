#include "connectors/folders/folder_columns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

#include "base/percent_text.h"
#include "base/strings.h"
#include "formats/avro/columns.h"
#include "formats/avro/leaf_text.h"
#include "formats/decode/records.h"

namespace levada::folders {
namespace {

using avro::Kind;

constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";

Result<avro::Leaf> Parse(const avro::Type& type, std::string_view text) {
  avro::Leaf leaf;
  std::string unused;
  LEVADA_TRY(avro::ParseQuoted(type, text, {.quoted_values = true}, leaf, unused));
  return leaf;
}

avro::TypePtr NarrowestFor(std::string_view text) {
  if (const auto number = ParseNumber<std::int64_t>(text); number && std::to_string(*number) == text) {
    return avro::Primitive(std::in_range<std::int32_t>(*number) ? Kind::kInt : Kind::kLong);
  }
  const avro::TypePtr date = avro::Primitive(Kind::kInt, avro::Logical::kDate);
  const bool is_date = text.size() == 10 && text[4] == '-' && text[7] == '-' && Parse(*date, text);
  return is_date ? date : avro::Primitive(Kind::kString);
}

avro::TypePtr Wider(const avro::TypePtr& a, const avro::TypePtr& b) {
  if (a->logical != b->logical) return avro::Primitive(Kind::kString);
  return a->kind < b->kind ? b : a;
}

}  // namespace

FolderColumns::FolderColumns(std::vector<std::string> names, std::span<const FoundFile> files)
    : names_(std::move(names)) {
  for (const FoundFile& file : files) {
    for (const auto& [name, value] : ValuesOf(file)) {
      if (!value) continue;
      avro::TypePtr& type = types_[name];
      type = type ? Wider(type, NarrowestFor(*value)) : NarrowestFor(*value);
    }
  }
}

FolderColumns::Values FolderColumns::ValuesOf(const FoundFile& file) const {
  Values values;
  std::vector<std::string> plain;
  const std::string_view folders = file.name().substr(0, file.name().rfind('/') + 1);
  for (const auto part : std::views::split(folders, '/')) {
    const std::string_view folder(part);
    if (const std::size_t equals = folder.find('='); equals != std::string_view::npos && equals > 0) {
      values.emplace_back(PercentDecoded(folder.substr(0, equals)),
                          PercentDecoded(folder.substr(equals + 1)));
    } else if (!folder.empty()) {
      plain.emplace_back(folder);
    }
  }
  std::size_t taken = 0;
  for (const std::string& name : names_) {
    const bool is_named = std::ranges::contains(values | std::views::keys, name);
    if (!is_named && taken < plain.size()) values.emplace_back(name, plain[taken++]);
  }
  for (; taken > 0 && taken < plain.size(); ++taken) *values.back().second += "/" + plain[taken];
  for (auto& value : values | std::views::values) {
    if (value == kHiveNull) value.reset();
  }
  return values;
}

Result<FolderColumns::Adder> FolderColumns::For(const FoundFile& file) {
  const Values values = ValuesOf(file);
  if (values.empty()) return Adder();
  std::vector<std::string> names;
  std::vector<Column> columns;
  std::vector<std::optional<std::string>> cells;  // As Arrow stores them.
  for (const auto& [name, value] : values) {
    LEVADA_TRY(decode::CheckUtf8(name + value.value_or("")).While("the name of its folder"));
    const avro::TypePtr type = types_.contains(name) ? types_.at(name) : avro::Primitive(Kind::kString);
    names.push_back(name);
    const Column& column = columns.emplace_back(avro::ColumnOf(name, *avro::Nullable(type)));
    std::optional<std::string>& cell = cells.emplace_back(value);
    if (!value || type->kind == Kind::kString) continue;
    const auto bytes = std::bit_cast<std::array<char, 8>>(LEVADA_TRY(Parse(*type, *value)).integer);
    cell.emplace(bytes.data(), FixedWidth(column));
  }
  std::shared_ptr<const decode::AddedColumns>& added = by_names_[names];
  if (!added) {
    added =
        std::make_shared<decode::AddedColumns>(std::move(columns), decode::AddedColumns::Clash::kOwnStays);
  }
  return [added, cells = std::move(cells)](ChangeBatch& batch) {
    for (TableRows& rows : batch.tables) {
      const std::size_t size = rows.size();
      RowsBuilder made(added->schema(), size);
      while (made.size() < size) {
        const std::size_t image = made.AddImage();
        for (auto [column, cell] : std::views::zip(made.columns(), cells)) {
          cell ? column.SetBytes(image, *cell) : column.SetNull(image);
        }
      }
      rows = added->Join(rows, std::move(made).Finish());
    }
  };
}

}  // namespace levada::folders
