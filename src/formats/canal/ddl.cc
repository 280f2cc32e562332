#include "formats/canal/ddl.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <initializer_list>
#include <utility>

#include "base/strings.h"

namespace levada::canal {
namespace {

/// Reads SQL in UTF-8 as words, quoted text and single signs. It enters versioned comments and skips the
/// rest.
class Words {
 public:
  explicit Words(std::string_view sql) : rest_(sql) { Take(); }

  [[nodiscard]] bool done() const { return next_.empty(); }

  [[nodiscard]] bool At(std::initializer_list<std::string_view> choices) const {
    return std::ranges::any_of(choices, [this](auto word) { return EqualsIgnoringCase(word, next_); });
  }

  bool Accept(std::initializer_list<std::string_view> choices) {
    const bool found = At(choices);
    if (found) Take();
    return found;
  }

  std::string_view Take() {
    SkipComments();
    const std::size_t size = std::min(NextSize(), rest_.size());
    const std::string_view taken = std::exchange(next_, rest_.substr(0, size));
    rest_.remove_prefix(size);
    return taken;
  }

  /// Steps past the next `word` that is outside brackets.
  bool SkipPast(std::string_view word) {
    for (int depth = 0; !done(); Take()) {
      if (depth == 0 && Accept({word})) return true;
      depth += (next_ == "(" ? 1 : 0) - (next_ == ")" ? 1 : 0);
    }
    return false;
  }

 private:
  void SkipPastText(std::string_view closer) {
    const std::size_t found = rest_.find(closer);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + closer.size());
  }

  void SkipComments() {
    while (!(rest_ = TrimSpace(rest_)).empty()) {
      if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
        SkipPastText("!");
        rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789"), rest_.size()));
      } else if (rest_.starts_with("/*") || rest_.starts_with("*/")) {
        if (rest_.starts_with('/')) rest_.remove_prefix(2);
        SkipPastText("*/");
      } else if (rest_.starts_with('#') || (rest_.starts_with("--") && rest_.substr(2, 1) <= " ")) {
        SkipPastText("\n");
      } else {
        return;
      }
    }
  }

  [[nodiscard]] std::size_t NextSize() const {
    if (rest_.empty()) return 0;
    const char quote = rest_.front();
    if (quote != '`' && quote != '"' && quote != '\'') {
      const auto in_word = [](unsigned char c) {
        return c >= 0x80 || c == '_' || c == '$' || std::isalnum(c) != 0;
      };
      return std::max<std::size_t>(1, std::ranges::find_if_not(rest_, in_word) - rest_.begin());
    }
    std::size_t i = 1;
    for (; i < rest_.size(); ++i) {
      if (rest_[i] == quote && !rest_.substr(i + 1).starts_with(quote)) break;
      if (rest_[i] == quote || (rest_[i] == '\\' && quote != '`')) ++i;
    }
    return i + 1;
  }

  std::string_view rest_;
  std::string_view next_;
};

std::string Unquoted(std::string_view word) {
  if (!word.starts_with('`') && !word.starts_with('"')) return std::string(word);
  std::string name;
  for (std::size_t i = 1; i + 1 < word.size(); i += word[i] == word.front() ? 2 : 1) name += word[i];
  return name;
}

class Classifier {
 public:
  Classifier(std::string_view sql, std::string_view database) : in_(sql), database_(database) {}

  std::optional<Ddl> Run() && {
    if (in_.Accept({"SET"})) in_.SkipPast("FOR");  // MariaDB's SET STATEMENT.
    if (in_.Accept({"CREATE"})) {
      CreateOrDrop(EventType::kCreate, EventType::kCreateIndex);
    } else if (in_.Accept({"DROP"})) {
      CreateOrDrop(EventType::kErase, EventType::kDropIndex);
    } else if (in_.Accept({"ALTER"})) {
      Alter();
    } else if (in_.Accept({"RENAME"})) {
      Rename();
    } else if (in_.Accept({"TRUNCATE"})) {
      in_.Accept({"TABLE"});
      ddl_.type = EventType::kTruncate;
      TakeTable();
    }
    if (ddl_.names.empty()) return std::nullopt;
    return std::move(ddl_);
  }

 private:
  void SkipCondition() {
    if (in_.Accept({"IF"})) in_.SkipPast("EXISTS");
  }

  /// Returns the text of the name.
  std::string_view TakeTable() {
    const std::string_view first = in_.Take();
    const bool qualified = in_.Accept({"."});
    const std::string_view last = qualified ? in_.Take() : first;
    ddl_.names.emplace_back(qualified ? Unquoted(first) : std::string(database_), Unquoted(last));
    return {first.begin(), last.end()};
  }

  void CreateOrDrop(EventType of_table, EventType of_index) {
    while (in_.Accept(
        {"OR", "REPLACE", "TEMPORARY", "ONLINE", "OFFLINE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"})) {
    }
    if (in_.Accept({"DATABASE", "SCHEMA"})) {
      SkipCondition();
      ddl_.names.push_back({.database = Unquoted(in_.Take())});
    } else if (in_.Accept({"TABLE", "TABLES", "SEQUENCE"})) {
      ddl_.type = of_table;
      SkipCondition();
      do {
        TakeTable();
      } while (in_.Accept({","}));
    } else if (in_.Accept({"INDEX"}) && in_.SkipPast("ON")) {
      ddl_.type = of_index;
      TakeTable();
    }
  }

  void Rename() {
    if (!in_.Accept({"TABLE", "TABLES"})) return;
    ddl_.type = EventType::kRename;
    SkipCondition();
    do {
      TakeTable();
      in_.SkipPast("TO");
      TakeTable();
    } while (in_.Accept({","}));
    std::swap(ddl_.names[0], ddl_.names[1]);
  }

  void Alter() {
    while (in_.Accept({"ONLINE", "OFFLINE", "IGNORE"})) {
    }
    if (!in_.Accept({"TABLE"})) return;
    SkipCondition();
    ddl_.subject = TakeTable();
    std::optional<EventType> first;
    bool has_options = false;
    do {
      has_options |= in_.At({"AUTO_INCREMENT", "AVG_ROW_LENGTH", "CHECKSUM", "COMMENT", "COMPRESSION",
                             "ENGINE", "KEY_BLOCK_SIZE", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "ROW_FORMAT",
                             "STATS_AUTO_RECALC", "STATS_PERSISTENT", "STATS_SAMPLE_PAGES"});
      const std::optional<EventType> clause = TakeClause();
      if (!first) first = clause;
    } while (in_.SkipPast(","));
    ddl_.type = has_options ? EventType::kAlter : first.value_or(EventType::kAlter);
    if (ddl_.type == EventType::kRename) std::swap(ddl_.names[0], ddl_.names[1]);
  }

  /// Reads a clause's first words. Nothing for a constraint that is not an index, which Canal passes over.
  std::optional<EventType> TakeClause() {
    if (in_.Accept({"ADD"})) {
      if (in_.Accept({"CONSTRAINT"}) && !in_.At({"PRIMARY", "UNIQUE", "FOREIGN", "CHECK"})) in_.Take();
      if (in_.At({"FOREIGN", "CHECK"})) return std::nullopt;
      if (in_.At({"INDEX", "KEY", "PRIMARY", "UNIQUE", "FULLTEXT", "SPATIAL"}))
        return EventType::kCreateIndex;
    } else if (in_.Accept({"DROP"})) {
      if (in_.At({"INDEX", "KEY", "CONSTRAINT"})) return EventType::kDropIndex;
    } else if (in_.Accept({"RENAME"}) && !in_.At({"COLUMN", "INDEX", "KEY"})) {
      in_.Accept({"TO", "AS", "="});
      TakeTable();
      return EventType::kRename;
    }
    return EventType::kAlter;
  }

  Words in_;
  std::string_view database_;
  Ddl ddl_;
};

}  // namespace

std::string_view NameOf(EventType type) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "ERASE", "QUERY",
                                       "TRUNCATE", "RENAME", "CINDEX", "DINDEX", "GTID", "XACOMMIT"});
  return kNames.at(std::to_underlying(type) - 1);
}

std::optional<Ddl> Classify(std::string_view sql, std::string_view default_database) {
  return Classifier(sql, default_database).Run();
}

std::string Quoted(std::string_view name) { return Enclosed(name, '`'); }

std::string Quoted(const TableName& name) { return Quoted(name.database) + "." + Quoted(name.table); }

}  // namespace levada::canal
