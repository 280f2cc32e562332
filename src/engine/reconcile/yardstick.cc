#include "engine/reconcile/yardstick.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "engine/reconcile/conversion.h"
#include "model/column_view.h"

namespace levada::reconcile {
namespace {

using enum ValueType;

std::optional<std::size_t> Find(const TableSchema& schema, std::string_view name) {
  const auto found = std::ranges::find(schema.columns, name, &Column::name);
  return found == schema.columns.end() ? std::nullopt
                                       : std::optional<std::size_t>(found - schema.columns.begin());
}

/// Where the cells of one slot come from.
struct Supply {
  const Column* from = nullptr;  ///< Null if the rows lack the column.
  ColumnView view;
  std::size_t width = 0;  ///< Of `from`.
  bool is_alike = false;

  [[nodiscard]] Cell At(std::size_t image) const {
    if (from == nullptr) return Note();
    if (!view.HasValue(image)) return view.NoteAt(image);
    return width == 0 ? view.BytesAt(image) : std::string_view(view.values + (image * width), width);
  }

  /// AppendCell for a value that needs no conversion, which nearly every cell is.
  void AppendValue(std::size_t image, ByteBuffer& out) const {
    if (width == sizeof(std::uint64_t)) return AppendFixed<std::uint64_t>(image, out);
    if (width == sizeof(std::uint32_t)) return AppendFixed<std::uint32_t>(image, out);
    if (width == sizeof(std::uint16_t)) return AppendFixed<std::uint16_t>(image, out);
    if (width != 0) return AppendCell(At(image), width, out);
    const std::string_view value = view.BytesAt(image);
    const auto size = static_cast<std::uint32_t>(value.size());
    char* at = out.Reserve(1 + sizeof size + value.size());
    *at++ = static_cast<char>(CellTag::kValue);
    std::memcpy(at, &size, sizeof size);
    at += sizeof size;
    if (view.padded && size <= ByteBuffer::kPadding) {
      std::memcpy(at, value.data(), ByteBuffer::kPadding);
    } else if (size > 0) {
      std::memcpy(at, value.data(), size);
    }
    out.EndAt(at + size);
  }

  template <typename T>
  void AppendFixed(std::size_t image, ByteBuffer& out) const {
    char* at = out.Reserve(1 + sizeof(T));
    *at = static_cast<char>(CellTag::kValue);
    std::memcpy(at + 1, view.values + (image * sizeof(T)), sizeof(T));
    out.EndAt(at + 1 + sizeof(T));
  }
};

/// No such bytes begin with others, and none is the same for NULL, the empty text and a zero.
void AppendKeyPart(const Cell& cell, std::size_t width, ValueType type, std::string& key) {
  const auto* value = std::get_if<std::string_view>(&cell);
  if (value == nullptr) {
    ByteBuffer note;
    AppendCell(cell, width, note);
    key += note.view();
    return;
  }
  key += static_cast<char>(CellTag::kValue);
  if (width == 0) {
    for (const char c : *value) {
      key += c;
      if (c == '\0') key += '\1';
    }
    key.append(2, '\0');
    return;
  }
  const bool is_unsigned = (type >= kUInt8 && type <= kUInt64) || type == kBit;
  key += static_cast<char>(value->back() ^ (is_unsigned ? 0 : 0x80));
  for (std::size_t i = width - 1; i-- > 0;) key += (*value)[i];
}

template <typename Float>
std::string_view PlainFloat(std::string_view bytes, std::string& room) {
  auto value = Load<Float>(bytes.data());
  if (value == 0) value = 0;
  if (std::isnan(value)) value = std::numeric_limits<Float>::quiet_NaN();
  return room.assign(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Result<std::shared_ptr<const Yardstick>> Yardstick::Make(SchemaPtr fed, const KeptTable& kept,
                                                         bool gains_columns) {
  Yardstick yardstick(std::move(fed));
  const TableSchema& schema = *yardstick.schema_;
  const auto stored = [&](std::size_t column) -> const Column* {
    const auto found = kept.schema ? Find(*kept.schema, schema.columns[column].name) : std::nullopt;
    return found ? &kept.schema->columns[*found] : nullptr;
  };

  std::vector<std::size_t> compared;
  for (const std::string& name : kept.key) {
    const std::optional<std::size_t> column = Find(schema, name);
    if (!column) return Fail(ErrorKind::kConfig, "{} has no column '{}' for the key", schema.name, name);
    compared.push_back(*column);
  }
  yardstick.keyed_ = compared.size();
  yardstick.is_verbatim_ = kept.is_verbatim;
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const bool is_withheld = kept.schema && !gains_columns && stored(column) == nullptr;
    if (is_withheld || std::ranges::contains(kept.unfollowed, schema.columns[column].name)) continue;
    if (!std::ranges::contains(compared, column)) compared.push_back(column);
  }
  yardstick.compared_ = compared.size();
  yardstick.slots_ = SlotsOf(schema, compared);
  for (const std::size_t column : compared) {
    const Column* as = kept.is_verbatim ? nullptr : stored(column);
    yardstick.rules_.push_back(as == nullptr ? Rule() : RuleFor(schema.columns[column], *as));
  }
  return std::make_shared<const Yardstick>(std::move(yardstick));
}

Yardstick::Rule Yardstick::RuleFor(const Column& fed, const Column& stored) {
  const bool is_text = fed.type == kText || fed.type == kJson || fed.type == kSet;
  if (is_text && stored.type == kJson) return {Respelling::kDocument};
  if (is_text && stored.type == kText && PadsText(stored)) return {Respelling::kPadding};
  if ((is_text && FixedWidth(stored) != 0) || (fed.type == kDouble && stored.type == kFloat)) {
    return {Respelling::kStoredType, stored};
  }
  return {fed.type == kFloat || fed.type == kDouble ? Respelling::kFloat : Respelling::kNone};
}

std::vector<std::size_t> Yardstick::identity() const {
  std::vector<std::size_t> columns;
  for (const Slot& slot : std::span(slots_).first(identity_size())) columns.push_back(slot.column);
  return columns;
}

std::vector<std::uint32_t> Yardstick::TakeStrays(const TableRows& rows,
                                                 std::vector<std::uint32_t>& images) const {
  std::vector<std::uint32_t> strays;
  std::string room;
  for (const Slot& slot : std::span(slots_).first(identity_size())) {
    const Column& column = schema_->columns[slot.column];
    const std::optional<std::size_t> index = Find(*rows.schema, column.name);
    if (!index) continue;
    const Column& from = rows.schema->columns[*index];
    const Supply supply{&from, ColumnView::Of(rows, *index), FixedWidth(from), StoreAlike(from, column)};
    // A database finds a row by the one way in which its sink spells the key, and by no NULL.
    const bool is_sought = has_key() && !is_verbatim_;
    const bool is_spelled = is_sought && from.type == kText && column.type <= kUInt64;
    const auto is_stray = [&](std::uint32_t image) {
      if (!supply.view.HasValue(image) && supply.view.NoteAt(image).is_null()) return is_sought;
      if (supply.is_alike) return false;
      const std::optional<Cell> cell = Convert(from, supply.At(image), column, room);
      return !cell || (is_spelled && TextOf(column, *cell) != TextOf(from, supply.At(image)));
    };
    std::erase_if(images, [&](std::uint32_t image) {
      if (!is_stray(image)) return false;
      strays.push_back(image);
      return true;
    });
  }
  return strays;
}

Result<PackedRows> Yardstick::Pack(const TableRows& rows, std::span<const std::uint32_t> images) const {
  std::vector<Supply> supplies(slots_.size());
  std::size_t bytes_of_all = 0;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const Column& column = schema_->columns[slots_[slot].column];
    const std::optional<std::size_t> index =
        rows.schema == schema_ ? slots_[slot].column : Find(*rows.schema, column.name);
    if (!index) continue;
    const Column& from = rows.schema->columns[*index];
    const ColumnView view = ColumnView::Of(rows, *index);
    supplies[slot] = {&from, view, FixedWidth(from), StoreAlike(from, column)};
    bytes_of_all +=
        view.bytes.size() + (rows.size() * (1 + std::max(slots_[slot].width, sizeof(std::uint32_t))));
  }

  PackedRows packed;
  ByteBuffer& out = packed.bytes;
  out.Reserve(bytes_of_all * images.size() / std::max<std::size_t>(rows.size(), 1));
  packed.rows.reserve(images.size());
  std::string room;
  for (const std::uint32_t image : images) {
    const std::size_t offset = out.size();
    std::size_t compared = 0;
    for (std::size_t slot = 0; slot < supplies.size(); ++slot) {
      const Supply& supply = supplies[slot];
      if (supply.is_alike && supply.view.HasValue(image)) [[likely]] {
        supply.AppendValue(image, out);
      } else if (supply.is_alike || supply.from == nullptr) {
        AppendCell(supply.At(image), slots_[slot].width, out);
      } else {
        const Column& column = schema_->columns[slots_[slot].column];
        const std::optional<Cell> cell = Convert(*supply.from, supply.At(image), column, room);
        AppendCell(cell.value_or(Note::Absent()), slots_[slot].width, out);
      }
      if (slot < compared_) compared = out.size() - offset;
    }
    if (out.size() - offset > INT32_MAX) return Fail(ErrorKind::kBadData, "a row is longer than 2 GB");
    packed.rows.push_back(
        {offset, static_cast<std::uint32_t>(out.size() - offset), static_cast<std::uint32_t>(compared)});
  }
  for (PackedRows::Row& row : packed.rows) row.hash = XXH3_64bits(out.data() + row.offset, row.compared);
  return packed;
}

Cell Yardstick::Level(std::size_t slot, const Cell& cell, std::string& room) const {
  const auto* value = std::get_if<std::string_view>(&cell);
  if (value == nullptr) return cell;
  const Rule& rule = rules_[slot];
  switch (rule.respelling) {
    case Respelling::kNone:
      return cell;
    case Respelling::kPadding:
      return Unpadded(*value);
    case Respelling::kDocument:
      return std::string_view(room = CanonicalDocument(*value).value_or("?" + std::string(*value)));
    case Respelling::kFloat:
      return value->size() == sizeof(float) ? PlainFloat<float>(*value, room)
                                            : PlainFloat<double>(*value, room);
    case Respelling::kStoredType: {
      const Column& fed = schema_->columns[slots_[slot].column];
      std::string stored_room;
      const std::optional<Cell> stored = Convert(fed, cell, rule.stored, stored_room);
      return stored ? Convert(rule.stored, *stored, fed, room).value_or(cell) : cell;
    }
  }
  std::unreachable();
}

void Yardstick::KeyOf(std::string_view row, std::string& key) const {
  key.clear();
  ByteReader reader(row);
  std::string room;
  for (std::size_t slot = 0; slot < identity_size(); ++slot) {
    const auto [column, width] = slots_[slot];
    AppendKeyPart(Level(slot, TakeCell(reader, width), room), width, schema_->columns[column].type, key);
  }
  if (has_key()) return;
  const XXH128_hash_t digest = XXH3_128bits(key.data(), key.size());
  key.assign(reinterpret_cast<const char*>(&digest), sizeof digest);
}

std::string Yardstick::DescribeKey(std::string_view row) const {
  ByteReader reader(row);
  std::vector<std::string> parts;
  for (const auto [index, width] : std::span(slots_).first(identity_size())) {
    const Column& column = schema_->columns[index];
    const Cell cell = TakeCell(reader, width);
    const std::string text = TextOf(column, cell);
    const bool is_quoted = width == 0 && !std::holds_alternative<Note>(cell);
    parts.push_back(column.name + "=" + (is_quoted ? fmt::format("{:?}", text) : text));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<std::size_t> Yardstick::DifferingColumns(std::string_view a, std::string_view b) const {
  std::vector<std::size_t> columns;
  ByteReader of_a(a);
  ByteReader of_b(b);
  std::string room_a;
  std::string room_b;
  for (std::size_t slot = 0; slot < compared_; ++slot) {
    const Cell in_a = TakeCell(of_a, slots_[slot].width);
    const Cell in_b = TakeCell(of_b, slots_[slot].width);
    if (in_a != in_b && Level(slot, in_a, room_a) != Level(slot, in_b, room_b)) {
      columns.push_back(slots_[slot].column);
    }
  }
  return columns;
}

}  // namespace levada::reconcile
