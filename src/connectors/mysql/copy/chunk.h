#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/copy/floor.h"
#include "connectors/mysql/copy/row_key.h"
#include "databases/mysql/rows/scan_decoder.h"
#include "engine/sink_traits.h"

namespace levada::mysql {

/// Opens another connection to the very server whose binlog is being read. Safe to call from any thread.
using Connect = std::function<Result<Connection>(const std::stop_token&)>;

/// Copied rows grow by about this much as they are decoded and then written as text.
inline constexpr std::size_t kWeightPerCopiedByte = 4;

/// Row images, and the same images with their text as stored, which is what keys are made of.
struct KeyedRows {
  /// The cells of one image.
  [[nodiscard]] std::vector<Cell> Image(std::size_t image) const;
  [[nodiscard]] std::vector<Cell> KeyCells(const KeyCodec& key, std::size_t image) const;

  TableRows rows;
  TableRows stored;
};

/// How to read one definition of a table. Immutable.
struct ScanPlan {
  static Result<std::shared_ptr<const ScanPlan>> Make(const TableDefPtr& table, const SchemaPtr& schema,
                                                      const SinkTraits& sink);

  TableDefPtr table;
  std::optional<KeyCodec> key;
  ScanDecoder decoder;
  std::optional<ScanDecoder> stored_decoder;  ///< If the key has text that `decoder` converts.
  std::optional<ScanDecoder> key_decoder;     ///< For the key's columns alone.
  /// What a row counts for beyond its bytes on the wire. A NULL takes one bit there, and far more once it is
  /// decoded and named.
  std::size_t bytes_per_row = 0;
};

/// What follows a table's name in a SELECT of the keys after `after`, up to and with `last`, in their order.
/// Either end may be open. The plan's key must have ranges.
std::string SqlRange(const ScanPlan& plan, const std::optional<RowKey>& after,
                     const std::optional<RowKey>& last);

/// The key that ends a range of so many `rows`. Nothing if the table ends first.
Result<std::optional<RowKey>> FindEndOfRange(const ScanPlan& plan, Connection& connection,
                                             const std::optional<RowKey>& after, std::size_t rows);

/// A SELECT under way.
class Scan {
 public:
  struct Piece {
    KeyedRows rows;
    std::size_t bytes = 0;
  };

  static Result<Scan> Begin(std::shared_ptr<const ScanPlan> plan, Connection& connection,
                            std::string_view where);

  /// The next rows: at least one unless the scan finishes, and not much more than `bytes`.
  Result<Piece> Read(Connection& connection, std::size_t bytes);

  [[nodiscard]] bool finished() const { return finished_; }

 private:
  std::shared_ptr<const ScanPlan> plan_;
  std::vector<ResultField> fields_;
  bool finished_ = false;
};

/// One SELECT of a copy: what is asked of a worker, and then its answer.
struct Chunk {
  enum class Extent : std::uint8_t {
    kRange,        ///< About `rows` keys after `after`.
    kOneKey,       ///< The key `last`.
    kWhole,        ///< The whole table in one view, whose rows are then streamed.
    kWholeLocked,  ///< The same, holding writers off while the view opens.
  };

  /// The worker publishes each stage's fields by storing the stage.
  enum class Stage : std::uint8_t { kAsked, kBounded, kRead };

  std::shared_ptr<const ScanPlan> plan;
  Extent extent = Extent::kRange;
  std::optional<RowKey> after;
  std::size_t rows = 0;
  std::size_t most_bytes = 0;
  bool expects_end = false;  ///< Of a range: take it to be open without asking, and stop after `rows`.
  bool wants_collations = false;
  LogPoint known_floor;
  LogPoint needed_floor;  ///< The rows are of no use, and are not read, unless the floor reaches this.
  LogPoint candidate;     ///< For ProveFloor.
  GtidSet candidate_gtids;

  std::atomic<Stage> stage = Stage::kAsked;
  std::atomic<bool> abandoned = false;

  // From kBounded.
  std::optional<RowKey> last;  ///< Nothing if the range is open.

  // From kRead.
  LogPoint floor;                                    ///< The SELECT saw every transaction before this point,
  LogPoint ceiling;                                  ///< and none after this one.
  std::chrono::steady_clock::duration round_trip{};  ///< Of the question that gave the ceiling.
  std::optional<Error> error;
  std::optional<Scan::Piece> piece;  ///< Nothing if the floor was too low.
  bool cut_short = false;            ///< A range stopped at `most_bytes` or `rows`, before `last`.
  std::vector<std::string> collations;
  std::optional<Scan> scan;  ///< With its connection, the rest of a whole table.
  std::optional<Connection> connection;
};

/// Answers chunks on one connection. Used by one thread.
class ChunkReader {
 public:
  /// `published` is called after each stage.
  ChunkReader(Connect connect, CommitRules rules, std::stop_token stop, std::function<void()> published)
      : connect_(std::move(connect)),
        rules_(rules),
        stop_(std::move(stop)),
        published_(std::move(published)) {}

  /// Its connection, opened if need be.
  Result<Connection*> Connected();

  void Answer(Chunk& chunk);

 private:
  Result<void> Read(Chunk& chunk, std::optional<Connection>& lock);
  Result<bool> Lock(const Chunk& chunk, Connection& lock);

  void Publish(Chunk& chunk, Chunk::Stage stage);

  Connect connect_;
  CommitRules rules_;
  std::stop_token stop_;
  std::function<void()> published_;
  std::optional<Connection> connection_;
};

}  // namespace levada::mysql
