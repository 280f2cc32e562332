#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/rounds.h"
#include "transforms/duckdb_statement.h"
#include "transforms/images.h"
#include "transforms/spark/job.h"

namespace levada::transforms::spark {

/// Holds rows until a query that needs them all is run. Both the rows and the query's work spill. Called from
/// one thread at a time.
class Workspace {
 public:
  /// No two that are open in one `space` have the same `name`. What a crash left under that name is removed.
  static Result<std::unique_ptr<Workspace>> Open(const RoundSpace& space, const std::string& name);

  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Adds to the `heap` of that name. Rows that were updated or deleted are refused.
  Result<void> Add(const std::string& heap, const TableRows& rows, Runs runs);

  /// What to make of a query's rows, which are records.
  struct Output {
    TableName table;
    std::vector<std::string> key;
    Origin origin;
  };

  /// The input is the heap `input`, and files are the HeapOf them.
  Result<void> Run(const Job& job, const std::string& input, const Output& output, const BatchVisitor& visit);

  static std::string HeapOf(const std::string& format, const std::string& path) {
    return format + "." + path;
  }

 private:
  /// The rows of one shape.
  struct Part {
    SchemaPtr schema;
    std::string table;
    std::unique_ptr<duckdb::Prepared> insert;
  };

  Result<Part*> PartFor(const std::string& heap, const SchemaPtr& schema);

  std::string directory_;
  std::unique_ptr<duckdb::Instance> database_;
  std::map<std::string, std::vector<Part>> heaps_;
  int tables_ = 0;
};

}  // namespace levada::transforms::spark
