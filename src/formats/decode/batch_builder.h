#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "formats/decode/decoder.h"
#include "model/rows_builder.h"

namespace levada::decode {

/// Gathers one batch. An image that is added and then not kept stays behind in its table, named by no run.
class BatchBuilder {
 public:
  explicit BatchBuilder(bool keeps_rejects) : keeps_rejects_(keeps_rejects) {}

  /// The rows of `schema`, with room for `images` more. They are the current rows until the next call.
  RowsBuilder& RowsOf(const SchemaPtr& schema, std::size_t images = 1);

  /// Keeps the last image of the current rows, as a record.
  void KeepRecord(const RawRecords& from, std::uint64_t place);

  /// Keeps the last images of the current rows, as so many changes.
  void KeepChanges(Op op, std::size_t changes, Origin origin);

  void Add(Entry entry);

  /// Makes a reject of a record that is bad data, if rejects are kept. Otherwise gives the error, with the
  /// record's place.
  Result<void> TurnAway(const RawRecords& from, const RawRecord& record, Error error);

  /// From now on, KeepRecord adds each place to `places`.
  void NotePlacesIn(std::vector<std::uint64_t>* places) { places_ = places; }

  Result<ChangeBatch> Finish() &&;

 private:
  bool keeps_rejects_;
  std::vector<std::uint64_t>* places_ = nullptr;
  ChangeBatch batch_;
  std::deque<RowsBuilder> tables_;
  std::map<SchemaPtr, std::uint32_t> indexes_;
  const TableSchema* current_schema_ = nullptr;
  std::uint32_t current_ = 0;
};

}  // namespace levada::decode
