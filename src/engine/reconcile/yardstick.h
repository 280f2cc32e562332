#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/kept_tables.h"
#include "engine/reconcile/packed_rows.h"

namespace levada::reconcile {

/// Says when a row that feeds a table and a row that the table keeps have the same key, and are the same.
/// Both are packed in the feeding schema. Equal bytes are equal rows, but rows that differ only by how the
/// table spells a value are equal too. Immutable.
class Yardstick {
 public:
  /// Unless the sink `gains_columns`, those that the table lacks are not compared. Otherwise they hold NULL.
  static Result<std::shared_ptr<const Yardstick>> Make(SchemaPtr fed, const KeptTable& kept,
                                                       bool gains_columns);

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  [[nodiscard]] bool has_key() const { return keyed_ > 0; }

  /// The columns that tell a row from the others: its key, or with none, all that are compared.
  [[nodiscard]] std::vector<std::size_t> identity() const;

  /// Moves out of `images` those of the kept `rows` that are known by a value which no fed row can have.
  [[nodiscard]] std::vector<std::uint32_t> TakeStrays(const TableRows& rows,
                                                      std::vector<std::uint32_t>& images) const;

  /// Some images of rows whose columns are found by name. A value that its column cannot hold becomes absent,
  /// and so equals no other.
  [[nodiscard]] Result<PackedRows> Pack(const TableRows& rows, std::span<const std::uint32_t> images) const;

  [[nodiscard]] Result<TableRows> Unpack(std::string_view bytes, std::size_t count) const {
    return reconcile::Unpack(schema_, slots_, bytes, count);
  }

  /// Replaces `key` with bytes that only rows of the same identity have. Integers keep their order.
  void KeyOf(std::string_view row, std::string& key) const;

  /// Such as "id=7", for messages.
  [[nodiscard]] std::string DescribeKey(std::string_view row) const;

  [[nodiscard]] std::vector<std::size_t> DifferingColumns(std::string_view a, std::string_view b) const;

 private:
  /// What a table may do to a value without changing it.
  enum class Respelling : std::uint8_t { kNone, kPadding, kDocument, kFloat, kStoredType };

  struct Rule {
    Respelling respelling = Respelling::kNone;
    Column stored;  ///< For kStoredType.
  };

  explicit Yardstick(SchemaPtr schema) : schema_(std::move(schema)) {}

  static Rule RuleFor(const Column& fed, const Column& stored);

  /// The one spelling that all equal values share. It may lie in `room`.
  Cell Level(std::size_t slot, const Cell& cell, std::string& room) const;

  [[nodiscard]] std::size_t identity_size() const { return has_key() ? keyed_ : compared_; }

  SchemaPtr schema_;
  bool is_verbatim_ = false;
  std::size_t keyed_ = 0;     ///< How many slots the key has.
  std::vector<Slot> slots_;   ///< The key, the other columns that are compared, and then the rest.
  std::size_t compared_ = 0;  ///< How many slots are compared.
  std::vector<Rule> rules_;   ///< By slot.
};

}  // namespace levada::reconcile
