#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sql/sink/fit.h"
#include "connectors/sql/sink/settings.h"
#include "connectors/sql/sink/target.h"

namespace levada::sql {

/// A column of the target that the sink writes.
struct Field {
  /// How a value that fits is given to the database.
  enum class Form : std::uint8_t { kInteger, kBits, kReal, kNumeral, kText, kBytes, kNumberOrText };

  [[nodiscard]] Value In(const Value* row) const { return source ? row[*source] : Value(constant); }

  std::size_t column = 0;
  std::string name;                   ///< Quoted.
  std::optional<std::size_t> source;  ///< Nothing if every row gets `constant`.
  Fit fit;
  Form form = Form::kText;
  bool is_key = false;
  bool is_kept = false;  ///< Only an insert writes it.
  bool is_loose = false;
  bool is_import_time = false;
  std::string constant;
};

using Fields = std::vector<const Field*>;

/// How the rows of one source are written to one table, while neither changes its shape.
class Binding {
 public:
  static Result<Binding> Of(const Server& server, const SinkSettings& settings, SchemaPtr source,
                            Target target);

  Binding(Binding&&) = default;
  Binding(const Binding&) = delete;

  /// Sets the import times to now.
  void Stamp();

  /// The field of a column of the source, if it has one.
  [[nodiscard]] const Field* Find(std::string_view source_column) const;

  SchemaPtr source;
  Target target;
  std::string scope;  ///< See Mapping.
  Fields all;
  Fields sourced;
  Fields key;                    ///< Empty if rows are known by their values.
  Fields updated;                ///< Those that an update writes.
  std::string conflict_columns;  ///< Of the index by which the database can upsert. Empty if there is none.
  bool is_key_indexed = false;
  bool may_meet_duplicates = false;  ///< Some unique index is not the key's.
  bool has_own_values = false;       ///< A row that is deleted and inserted again would not be the same.

 private:
  Binding() = default;

  Result<void> AddConstant(const Server& server, const std::string& name, const Column& as);
  void Add(const Server& server, std::size_t column, const Column& from, bool is_key);
  void JudgeIndexes(const Server& server, std::optional<std::size_t> shard);

  std::vector<Field> fields_;
};

/// For a column that is there.
Fit FitOf(const Server& server, const Column& source, const Target& target, std::size_t column, bool is_key);

}  // namespace levada::sql
