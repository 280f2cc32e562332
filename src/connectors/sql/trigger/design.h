#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "databases/session.h"

/// Capture by triggers. docs/triggers.md describes the log table.
namespace levada::sql::trigger {

/// What an entry of a log says. Each is the letter that stands in the log.
enum class Event : char {
  /// A row as it was. If the next entry is not kAfter, the row may have changed unseen, and is looked up.
  kBefore = 'B',
  kAfter = 'U',
  kInsert = 'I',
  kDelete = 'D',
  kTruncate = 'T',
  kGap = 'G',  ///< Something changed that no entry can say.
};

/// The SQL for each column that a trigger cannot read, by name, in terms of the others.
using Formulas = std::map<std::string, std::string>;

/// A table, and the log that its triggers fill.
struct Capture {
  Relation table;
  TableName log;
  /// The user's own triggers log the rest, so these log only changes of key and changes that fire none.
  bool only_blind_spots = false;
  Formulas formulas;  ///< Those of its last survey.
};

/// A fact of the catalog that holds for as long as the triggers miss nothing.
struct Mark {
  std::string text;
  bool brings_rows = false;  ///< If it is new, there are rows that no trigger saw.
};

struct Survey {
  std::vector<std::string> installation;  ///< The statements that make the log and the triggers.
  bool is_in_place = false;               ///< There are objects of all those names, and they are enabled.
  std::vector<Mark> marks;
  std::vector<std::string> warnings;
  Formulas formulas;
};

/// All that differs from engine to engine. Immutable.
class Design {
 public:
  static const Design& Of(Engine engine);

  virtual ~Design() = default;

  /// Fails with kConfig for a table that triggers cannot cover.
  virtual Result<Survey> Inspect(Session& session, const Capture& capture) const = 0;

  /// The statements that drop whatever there is of a log and its triggers, wherever those have got to.
  virtual Result<std::vector<std::string>> Removal(Session& session, const TableName& log) const = 0;

  /// What a session is told before it installs. Among them is a short wait for locks.
  [[nodiscard]] virtual std::vector<std::string> preamble() const = 0;

  /// Microseconds since 1970.
  [[nodiscard]] virtual std::string_view now() const = 0;

  /// A SELECT of the entries that meet `condition`, with their id, their letter and the table's columns.
  [[nodiscard]] virtual std::string Entries(const Capture& capture, std::string_view condition) const = 0;

  /// About the bytes of an entry.
  [[nodiscard]] virtual std::string EntrySize(const Capture& capture) const = 0;
};

const Design& MySqlDesign();
const Design& PostgresDesign();
const Design& SqliteDesign();

}  // namespace levada::sql::trigger
