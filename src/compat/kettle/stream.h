#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compat/kettle/connection.h"
#include "compat/kettle/query.h"

/// What a transformation does, whatever steps it does it by.
namespace levada::compat::kettle {

struct Stream;

/// A Table input.
struct Input {
  Element step;
  Connection connection;
  Query query;
  std::shared_ptr<const Stream> parameters;  ///< The values of its question marks. May be null.
  bool runs_for_each_row = false;
};

/// A Merge rows.
struct Comparison {
  Element step;
  std::shared_ptr<const Stream> reference;
  std::vector<Field> keys;
  std::vector<Field> values;
};

using Flags = std::set<std::string>;

/// The rows that go along a hop.
struct Stream {
  /// Kettle matches names without case.
  [[nodiscard]] Result<Field> Find(const std::string& name) const;

  /// Takes a field out, and returns it.
  Result<Field> Remove(const std::string& name);

  std::shared_ptr<const Input> input;  ///< Null if the one row is Get system info's own.
  std::vector<Field> fields;
  /// Whether the input's columns that are not among `fields` or `taken` come too, under their own names.
  bool has_others = false;
  std::vector<Field> taken;
  std::vector<std::pair<Field, bool>> order;  ///< Of the last Sort rows: its fields, and whether each rises.
  std::shared_ptr<const Comparison> comparison;           ///< If so, the fields are those of its newer side.
  Flags flags{"new", "changed", "identical", "deleted"};  ///< Those that no filter has turned away.
};

/// A column of a table, and what is put in it or looked up by it.
struct Assignment {
  std::string column;
  Field field;
  bool is_updated = true;
};

/// One thing that a step does to a table.
struct Write {
  enum class Kind : std::uint8_t { kInsert, kUpsert, kUpdate, kDelete };

  Element step;
  Kind kind = Kind::kInsert;
  Stream stream;
  Connection connection;
  Table table;
  std::vector<Assignment> keys;
  std::vector<Assignment> values;
  bool writes_others = false;  ///< The stream's other columns, by their names.
  bool truncates = false;
};

/// A problem that starts with the step's name.
Error InStep(Element step, Error error);

/// Whether two fields of streams with one input have the same values.
bool IsSame(const Field& a, const Field& b);

}  // namespace levada::compat::kettle
