#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "transforms/duckdb_api.h"
#include "transforms/images.h"

namespace levada::transforms::duckdb {

/// The types that columns are given.
enum class Typing : std::uint8_t {
  kOwn,    ///< As docs/transforms.md describes.
  kPlain,  ///< An instant is a TIMESTAMP in UTC, a time counts microseconds, JSON is text, and a nested
           ///< column has its structs, lists and maps.
};

/// For as long as it lives, what the table function kFunction gives to statements on this thread: a table's
/// columns, and then kExtraColumns. Only those that a statement reads are converted.
class Input {
 public:
  static constexpr std::string_view kFunction = "levada_input";
  static constexpr std::array kExtraColumns{kRowColumn,       kOpColumn,       kImageColumn,
                                            kEventTimeColumn, kDatabaseColumn, kTableColumn};

  /// Makes kFunction known to the connection's database.
  static void Register(Connection* connection);

  /// Enough to prepare statements.
  explicit Input(const TableSchema& schema, Typing typing = Typing::kOwn);
  Input(const TableRows& rows, std::span<const LiveImage> images, Typing typing = Typing::kOwn);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// Why the rows could not be given, if that is what failed the statement.
  [[nodiscard]] const std::optional<Error>& fault() const { return fault_; }

 private:
  static void Bind(CallInfo* call);
  static void Start(CallInfo* call);
  static void Produce(CallInfo* call, Chunk* chunk);

  Result<void> Fill(std::size_t index, std::span<const LiveImage> images, Vector* vector) const;
  void FillExtra(std::string_view name, std::span<const LiveImage> images, Vector* vector) const;

  const TableSchema& schema_;
  const Typing typing_;
  const TableRows* rows_ = nullptr;
  std::span<const LiveImage> waiting_;
  std::vector<std::size_t> wanted_columns_;
  std::optional<Error> fault_;
};

}  // namespace levada::transforms::duckdb
