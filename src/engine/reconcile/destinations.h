#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/kept_tables.h"
#include "engine/source_tables.h"
#include "engine/transform.h"

namespace levada::reconcile {

using Transforms = std::span<const std::unique_ptr<Transform>>;

/// Takes some images of some rows.
using ImagesTaker = std::function<Result<void>(const TableRows&, std::span<const std::uint32_t>)>;

/// Of what a comparison finds, which has a time but no place in any log.
Origin OriginNow();

/// One table of a sink, and the tables of the source whose rows the transforms send there.
class Destination {
 public:
  /// The transforms must outlive the result.
  static Result<std::vector<Destination>> FindAll(const std::vector<SourceTable>& tables,
                                                  Transforms transforms, const KeptTables& kept);

  [[nodiscard]] const std::string& place() const { return place_; }

  /// Has every column that any of the tables gives.
  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }

  /// The places that the tables' foreign keys lead to.
  [[nodiscard]] const std::set<std::string>& parents() const { return parents_; }

  /// The rows that belong here.
  Result<void> Scan(std::size_t bytes, const ImagesTaker& take) const;

  /// Those of the kept `rows` that are this pipeline's: all, unless a column says which table each came from.
  [[nodiscard]] std::vector<std::uint32_t> OwnImages(const TableRows& rows) const;

  /// The columns that say so.
  [[nodiscard]] std::set<std::string> MarkColumns() const;

  /// What removes those rows from a sink.
  [[nodiscard]] ChangeBatch Truncation() const;

 private:
  struct Feeder {
    SourceTable table;
    std::set<TableName> names;  ///< Those under which its rows come here.
  };

  Destination(std::string place, Transforms transforms) : place_(std::move(place)), transforms_(transforms) {}

  Result<void> Admit(const SchemaPtr& output);
  Result<void> Take(const Feeder& feeder, const ChangeBatch& batch, const ImagesTaker& take) const;

  std::string place_;
  Transforms transforms_;
  SchemaPtr schema_;
  std::set<std::string> parents_;
  std::vector<Feeder> feeders_;
  std::vector<TableRows> marks_;  ///< Each is one value in one column, which the rows of a feeder have.
  bool is_marked_ = true;         ///< Whether every feeder has a mark.
};

}  // namespace levada::reconcile
