#include "transforms/spark/round_query.h"

#include <map>
#include <utility>

#include "transforms/spark/workspace.h"

namespace levada::transforms::spark {
namespace {

struct Definition {
  Job job;
  Scope scope;
  std::string label;
};

class QueryRound final : public Round {
 public:
  QueryRound(const Definition& query, RoundSpace space) : query_(query), space_(std::move(space)) {}

  Result<ChangeBatch> Add(ChangeBatch batch) override {
    std::vector<std::vector<const RowRun*>> runs(batch.tables.size());
    ChangeBatch rest{.tables = batch.tables};
    for (const Entry& entry : batch.entries) {
      const auto* run = std::get_if<RowRun>(&entry);
      const auto* truncate = std::get_if<Truncate>(&entry);
      const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry);
      if (run != nullptr && Selects(batch.tables[run->table].schema->name)) {
        runs[run->table].push_back(run);
      } else if (truncate != nullptr && Selects(truncate->table)) {
        return Fail(ErrorKind::kConfig, "{}: a query over a whole round cannot take the truncation of {}",
                    query_.label, truncate->table);
      } else if (run != nullptr || truncate != nullptr || (change != nullptr && !Selects((*change)->table))) {
        rest.entries.push_back(entry);
      }
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].empty()) continue;
      const TableName& table = batch.tables[i].schema->name;
      if (!workspace_) workspace_ = LEVADA_TRY(Workspace::Open(space_, query_.label));
      LEVADA_TRY(
          workspace_->Add(HeapOf(table), batch.tables[i], runs[i]).While("{} on {}", query_.label, table));
      origins_[table] = runs[i].back()->origin;
    }
    return rest;
  }

  Result<void> Finish(const BatchVisitor& visit) override {
    for (const auto& [table, origin] : origins_) {
      const Workspace::Output output{table, query_.scope.key().value_or(std::vector<std::string>()), origin};
      LEVADA_TRY(
          workspace_->Run(query_.job, HeapOf(table), output, visit).While("{} on {}", query_.label, table));
    }
    return {};
  }

 private:
  static std::string HeapOf(const TableName& table) { return table.database + '\0' + table.table; }
  [[nodiscard]] bool Selects(const TableName& table) const { return query_.scope.Selects(table); }

  const Definition& query_;
  const RoundSpace space_;
  std::unique_ptr<Workspace> workspace_;
  std::map<TableName, Origin> origins_;  ///< Of each table's last row.
};

class RoundQuery final : public RoundTransform {
 public:
  explicit RoundQuery(Definition query) : query_(std::move(query)) {}

  [[nodiscard]] std::unique_ptr<Round> Begin(const RoundSpace& space) const override {
    return std::make_unique<QueryRound>(query_, space);
  }

 private:
  const Definition query_;
};

}  // namespace

std::unique_ptr<Transform> MakeRoundQuery(Job job, Scope scope, std::string label) {
  return std::make_unique<RoundQuery>(Definition{std::move(job), std::move(scope), std::move(label)});
}

}  // namespace levada::transforms::spark
