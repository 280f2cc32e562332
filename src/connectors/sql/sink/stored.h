#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/sql/sink/script.h"

/// The forms in which a sink keeps its own state in the target. docs/databases.md describes them.
namespace levada::sql {

/// What a pipeline remembers of a table that it owns.
struct Holding {
  TableName target;
  SchemaPtr source;  ///< As it last was.
  bool of_records = false;
  bool is_made = false;              ///< The sink made the table, and did not find it.
  bool is_retired = false;           ///< Its source was dropped.
  std::vector<std::string> key;      ///< By the target's names.
  std::vector<std::string> dropped;  ///< Columns that it keeps and the source no longer has.
};

std::string EncodeHolding(const Holding& holding);
Result<Holding> DecodeHolding(std::string_view text);

std::string EncodeStep(const Step& step);
Result<Step> DecodeStep(std::string_view bytes);

}  // namespace levada::sql
