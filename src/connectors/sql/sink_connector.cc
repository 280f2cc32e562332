#include "connectors/sql/sink_connector.h"

#include "base/strings.h"
#include "connectors/sql/sql_sink.h"

namespace levada::sql {
namespace {

/// The first dot that is not in a field.
std::size_t FindDot(std::string_view name) {
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '.' && depth <= 0) return i;
    depth += (name[i] == '{' ? 1 : 0) - (name[i] == '}' ? 1 : 0);
  }
  return std::string_view::npos;
}

class SqlSinkConnector final : public SinkConnector {
 public:
  explicit SqlSinkConnector(Engine engine) : engine_(engine), reach_(DatabaseOptions::Make(engine)) {}

  void Declare(OptionSet& options) override {
    reach_->Declare(options);
    options.Add(
        "table", &table_,
        engine_ == Engine::kSqlite
            ? "A template for each table's name."
            : "A template for each table's name. What comes before a dot names its database or schema.");
    options.Add("key", &key_, "The columns that identify a row. By default, a source table's own key.");
    options.AddNested(
        "columns", "FROM:TO,...", "", [this](const Setting& setting) { return SetColumns(setting); },
        "The target's names for columns of the source. One with no name is left out.");
    options.Add("import_time", &import_time_,
                "Columns that get the time, in UTC, at which a row is written.");
    options.Add("keep_on_update", &keep_on_update_, "Columns that only an insert writes.");
    options.AddChoice(
        "apply", &apply_, {"upsert", "update", "delete"},
        "What a row does to the target's row of its key. Only upsert makes, alters and owns a table.");
    options.AddChoice("on_delete", &on_delete_, {"delete", "ignore"},
                      "What to do when the source deletes a row or truncates a table.");
    options.AddChoice("on_drop", &on_drop_, {"keep", "drop"},
                      "What to do when the source drops a column or a table.");
    options.Add("exclusive", &is_exclusive_, "Whether other pipelines are kept from its tables.");
    options.AddParsed(
        "shard", "COLUMN=VALUE", "", [this](std::string_view text) { return SetShard(text); },
        "For tables that several pipelines feed: this one writes the value in that column, and keeps to such "
        "rows.");
  }

  Result<std::unique_ptr<Sink>> Make(const Url& url, const PipelineContext& context) override {
    // Verifying and inspecting must not make a file that is not there.
    std::shared_ptr<const Database> as_found =
        LEVADA_TRY(reach_->Locate(url, engine_ == Engine::kSqlite ? Role::kSource : Role::kSink));
    std::shared_ptr<const Database> database =
        context.verifies ? as_found : LEVADA_TRY(reach_->Locate(url, Role::kSink));
    if (database->home().empty())
      return Fail(ErrorKind::kConfig, "the URL names no database")
          .Hint("end it in /DATABASE, where levada also keeps its position");
    const std::size_t dot = engine_ == Engine::kSqlite ? std::string::npos : FindDot(table_);
    if (dot == 0 || dot + 1 == table_.size())
      return Fail(ErrorKind::kConfig, "table '{}' lacks a name", table_);
    const auto parse = [this](std::string_view text) {
      return NameTemplate::Parse(text, NameTemplate::Verbatim).While("table '{}'", table_);
    };
    SinkSettings settings{.engine = engine_,
                          .home = database->home(),
                          .table = LEVADA_TRY(parse(table_.substr(dot + 1))),
                          .key = key_,
                          .columns = columns_,
                          .import_time = import_time_,
                          .keep_on_update = keep_on_update_,
                          .apply = apply_,
                          .on_delete = on_delete_,
                          .on_drop = on_drop_,
                          .shard = shard_,
                          .is_exclusive = is_exclusive_,
                          .pipeline = context.name,
                          .may_reject = context.names_dead_letters,
                          .is_guest = context.verifies,
                          .memory = context.memory};
    if (dot != std::string::npos) settings.database = LEVADA_TRY(parse(table_.substr(0, dot)));
    return MakeSink(std::move(database), std::move(as_found), std::move(settings));
  }

 private:
  Result<void> SetColumns(const Setting& setting) {
    columns_.clear();
    if (setting.shape == Setting::Shape::kMap) {
      for (const Setting& member : setting.children) {
        if (!member.children.empty()) return Fail(ErrorKind::kConfig, "'{}' must have one name", member.key);
        columns_.emplace_back(member.key, member.text);
      }
      return {};
    }
    for (const std::string& item : LEVADA_TRY(ListOf(setting))) {
      const std::size_t colon = item.find(':');
      if (colon == 0 || colon == std::string::npos)
        return Fail(ErrorKind::kConfig, "'{}' is not FROM:TO", item);
      const std::string_view names = item;
      columns_.emplace_back(TrimSpace(names.substr(0, colon)), TrimSpace(names.substr(colon + 1)));
    }
    return {};
  }

  Result<void> SetShard(std::string_view text) {
    const std::size_t equals = text.find('=');
    const std::string_view column = TrimSpace(text.substr(0, equals));
    if (column.empty() || equals == std::string_view::npos)
      return Fail(ErrorKind::kConfig, "'{}' is not COLUMN=VALUE", text);
    shard_ = {std::string(column), std::string(TrimSpace(text.substr(equals + 1)))};
    return {};
  }

  Engine engine_;
  std::unique_ptr<DatabaseOptions> reach_;
  std::string table_ = "{table}";
  std::vector<std::string> key_;
  std::vector<std::pair<std::string, std::string>> columns_;
  std::vector<std::string> import_time_;
  std::vector<std::string> keep_on_update_;
  Apply apply_ = Apply::kUpsert;
  OnDelete on_delete_ = OnDelete::kDelete;
  OnDrop on_drop_ = OnDrop::kKeep;
  std::optional<Shard> shard_;
  bool is_exclusive_ = true;
};

}  // namespace

std::unique_ptr<SinkConnector> MakeSinkConnector(Engine engine) {
  return std::make_unique<SqlSinkConnector>(engine);
}

}  // namespace levada::sql
