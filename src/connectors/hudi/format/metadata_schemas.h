#pragma once

#include "formats/avro/schema.h"

/// The Avro types of a timeline's records. Hudi resolves fields by name, so each has only those that levada
/// fills and those that Hudi has no default for.
namespace levada::hudi::schemas {

avro::TypePtr Commit(bool replaces);
avro::TypePtr CompactionPlan();
avro::TypePtr ReplacePlan();
avro::TypePtr CleanPlan();
avro::TypePtr Clean();
avro::TypePtr Rollback();
avro::TypePtr Restore();
avro::TypePtr Savepoint();
avro::TypePtr ArchivedEntry();

}  // namespace levada::hudi::schemas
