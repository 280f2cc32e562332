#pragma once

#include <string>

#include "config/options.h"
#include "formats/avro/registry.h"

namespace levada::decode {

/// The option `schema`: where the Avro schema of some records is. That is a file, here or in S3 or HDFS, a
/// registry's URL of one version, a database's table, or a table of a Hive metastore.
class SchemaProvider {
 public:
  /// `with_registry` adds the option `registry`, which shares the login of a registry's URL.
  void Declare(OptionSet& options, bool with_registry, std::string_view help);

  [[nodiscard]] bool is_given() const { return !location_.empty(); }
  [[nodiscard]] const avro::RegistryOptions& registry() const { return registry_; }

  /// Called once the options are set. Reads a local file, and reaches nothing.
  [[nodiscard]] Result<void> Check() const;

  /// The schema as it is now, which is a record's. Null if none is given.
  [[nodiscard]] Result<avro::TypePtr> Load() const;

 private:
  std::string location_;
  Secret password_;
  avro::RegistryOptions registry_;
};

}  // namespace levada::decode
