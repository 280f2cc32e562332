#include "databases/mysql/schema/statement.h"

#include <algorithm>

#include "base/strings.h"
#include "databases/mysql/schema/interpreter.h"
#include "databases/mysql/schema/token_stream.h"

namespace levada::mysql {
namespace {

/// Cuts a script into statements as the command-line client does.
class ScriptSplitter {
 public:
  ScriptSplitter(std::string_view script, const Dialect& dialect) : rest_(script), dialect_(dialect) {}

  /// The next statement without its delimiter, with the comments before it.
  std::optional<std::string_view> Next() {
    Lexer lexer(rest_, dialect_);
    Token token = lexer.Next();
    if (token.kind == Token::Kind::kEnd) return std::nullopt;
    if (token.Is("DELIMITER")) {
      const std::string_view after(token.text.end(), rest_.end());
      const std::string_view line = after.substr(0, after.find('\n'));
      if (!TrimSpace(line).empty()) delimiter_ = TrimSpace(line);
      return Cut(line.end(), 0).substr(0, 0);
    }
    for (; token.kind != Token::Kind::kEnd; token = lexer.Next()) {
      if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kSymbol) continue;
      // A delimiter such as $$ can end a word, and one such as // runs over several tokens.
      const auto reach = std::string_view(token.text.begin(), rest_.end())
                             .substr(0, token.text.size() + delimiter_.size() - 1);
      if (const std::size_t found = reach.find(delimiter_); found != std::string_view::npos) {
        return Cut(reach.begin() + found, delimiter_.size());
      }
    }
    return Cut(rest_.end(), 0);
  }

 private:
  std::string_view Cut(const char* end, std::size_t gap) {
    const std::string_view statement(rest_.begin(), end);
    rest_.remove_prefix(statement.size() + gap);
    return statement;
  }

  std::string_view rest_;
  const Dialect& dialect_;
  std::string_view delimiter_ = ";";
};

bool HasEffect(const StatementEffects& effects) {
  return !effects.tables.empty() || !effects.altered_databases.empty() ||
         !effects.dropped_databases.empty() || !effects.written.empty() || effects.may_write_anything;
}

}  // namespace

StatementEffects ApplyStatement(const Statement& statement, Catalog& catalog) {
  StatementEffects effects = Interpret(statement, Provenance::kBinlog, catalog).effects;
  if (!HasEffect(effects)) effects.text.clear();
  return effects;
}

Result<void> ApplyScript(std::string_view script, ServerVersion version, Catalog& catalog) {
  const Dialect dialect{.version = version};
  std::string database;
  ScriptSplitter splitter(script, dialect);
  while (const auto sql = splitter.Next()) {
    TokenStream in(*sql, dialect);
    const char* start = in.next().text.begin();
    std::optional<Error> doubt;
    if (in.Accept("USE")) {
      database = in.TakeName().value_or("");
    } else {
      doubt = Interpret({.sql = *sql, .database = database, .version = version}, Provenance::kScript, catalog)
                  .doubt;
    }
    if (doubt) return std::move(*doubt).While("line {}", 1 + std::count(script.begin(), start, '\n'));
  }
  return {};
}

}  // namespace levada::mysql
