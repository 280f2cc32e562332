#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "model/checkpoint.h"
#include "model/table_schema.h"

namespace levada {

/// What a schema-change policy remembers of one table.
struct Shapes {
  SchemaPtr source;  ///< As it last reached the policy.
  SchemaPtr kept;    ///< As the sink knows it.
};

/// The Shapes of every table at one point of the stream. Immutable, and safe to use from any thread.
class ShapeMemory {
 public:
  /// Its name among a checkpoint's blobs.
  static constexpr std::string_view kBlobName = "schema_changes";

  explicit ShapeMemory(std::vector<Shapes> tables) : tables_(std::move(tables)) {}

  /// Foreign keys are not stored: the next rows bring them.
  static Result<std::vector<Shapes>> Read(const Blob& blob);

  /// Made on first use, since most points of the stream are never committed.
  [[nodiscard]] std::shared_ptr<const Blob> blob() const;

 private:
  std::vector<Shapes> tables_;
  mutable std::once_flag written_;
  mutable std::shared_ptr<const Blob> blob_;
};

}  // namespace levada
