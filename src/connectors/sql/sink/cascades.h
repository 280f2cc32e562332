#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/sink/tables.h"

namespace levada::sql {

/// The values of a foreign key's columns.
using Reference = std::vector<std::optional<std::string>>;

/// What a foreign key does to the children of some parents.
struct Cascade {
  TableName child;
  ForeignKey key;  ///< Has no parent if the rows are to go for another reason.
  Op op = Op::kCascadeDelete;
  std::vector<Reference> parents;  ///< Only one, if it is an update.
  Reference after;                 ///< Unless it is a delete.
};

/// Does to child rows what their foreign keys did at the source, through every level.
class Cascades {
 public:
  /// The arguments must outlive this.
  Cascades(Tenure& tenure, Tables& tables) : tenure_(tenure), tables_(tables) {}

  /// Deletes are put off, since they give the same result in any order.
  Result<void> Add(const Edits& edits);

  /// Must come before any step but a delete by key.
  Result<void> Settle();

 private:
  Result<void> Run(Cascade cascade);
  Result<void> Reach(const Cascade& cascade, TableWriter& child, const Fields& fields, Row after,
                     const std::string& condition);
  Result<void> PassOn(const Cascade& done, Cascade next, const Binding& binding, Rows rows);

  Tenure& tenure_;
  Tables& tables_;
  std::vector<Cascade> waiting_;
};

}  // namespace levada::sql
