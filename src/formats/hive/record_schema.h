#pragma once

#include <string_view>

#include "base/result.h"
#include "formats/avro/schema.h"

namespace levada::hive {

/// The columns of the table `thrift://host:port/DATABASE/TABLE`, less Hudi's own, as a record whose fields
/// all allow null. An outage of the metastore is kTransient.
Result<avro::TypePtr> FetchRecordSchema(std::string_view url);

}  // namespace levada::hive
