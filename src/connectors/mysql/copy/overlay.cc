#include "connectors/mysql/copy/overlay.h"

#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "base/byte_reader.h"

namespace levada::mysql {
namespace {

constexpr std::size_t kPageBytes = 1 << 20;
constexpr std::size_t kPageRows = 2000;
constexpr std::int64_t kFewestPutsBetweenPrunings = 2000;

/// In bytes that sort as the points do.
std::string PackPoint(LogPoint point) {
  const std::array<std::uint64_t, 2> big_endian{std::byteswap(point.file), std::byteswap(point.offset)};
  return {reinterpret_cast<const char*>(big_endian.data()), sizeof big_endian};
}

LogPoint UnpackPoint(std::string_view packed) {
  ByteReader in(packed);
  return {std::byteswap(in.U64()), std::byteswap(in.U64())};
}

}  // namespace

class Overlay::Database {
 public:
  /// Returns false to stop.
  using Visit = std::function<bool(sqlite3_stmt*)>;

  static Result<std::unique_ptr<Database>> Open(const SpillOptions& spill) {
    LEVADA_TRY(MakeDirectory(spill.directory));
    std::string path = spill.directory + "/overlay-XXXXXX";
    const File reserved(::mkstemp(path.data()), path);
    if (reserved.descriptor() < 0) return FailWithErrno("creating a spill file in", spill.directory);

    auto database = std::make_unique<Database>();
    sqlite3* handle = nullptr;
    sqlite3_open_v2(path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none");
    database->handle_.reset(handle);
    // One transaction that never commits and has no journal: pages reach the file only when the cache is
    // full.
    const std::string setup = fmt::format(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size "
        "= -{}; BEGIN; "
        "CREATE TABLE rows (tbl, key, changed, born, cells, UNIQUE (tbl, key))",
        spill.memory >> 10);
    const int status = sqlite3_exec(handle, setup.c_str(), nullptr, nullptr, nullptr);
    ::unlink(path.c_str());
    if (status != SQLITE_OK) return database->LastError();
    return database;
  }

  /// `sql` is a literal, prepared once. ?1 is `table`, and `blobs` follow.
  Result<void> Run(const char* sql, TableId table, std::initializer_list<std::string_view> blobs,
                   const Visit& visit = {}) {
    auto& statement = statements_[sql];
    if (!statement) {
      sqlite3_stmt* prepared = nullptr;
      if (sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr) != SQLITE_OK) return LastError();
      statement.reset(prepared);
    }
    sqlite3_bind_int64(statement.get(), 1, table);
    for (int index = 2; const std::string_view blob : blobs) {
      if (sqlite3_bind_blob64(statement.get(), index++, blob.data(), blob.size(), SQLITE_STATIC) !=
          SQLITE_OK) {
        return LastError();
      }
    }
    while (sqlite3_step(statement.get()) == SQLITE_ROW && visit(statement.get())) {
    }
    if (sqlite3_reset(statement.get()) != SQLITE_OK) return LastError();
    return {};
  }

  /// From the columns key, changed, born and cells.
  static Row RowOf(sqlite3_stmt* statement) {
    const auto blob = [statement](int column) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
      return std::string_view(bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement, column)));
    };
    return {RowKey(blob(0)), UnpackPoint(blob(1)), UnpackPoint(blob(2)), std::string(blob(3))};
  }

 private:
  struct Close {
    void operator()(sqlite3* handle) const { sqlite3_close(handle); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };

  Error LastError() {
    return Fail(ErrorKind::kFailed, "holding the changes made during a copy: {}",
                sqlite3_errmsg(handle_.get()));
  }

  std::unique_ptr<sqlite3, Close> handle_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

Overlay::Overlay(SpillOptions spill) : spill_(std::move(spill)) {}
Overlay::~Overlay() = default;

Result<void> Overlay::Put(TableId table, const Row& row) {
  if (!database_) database_ = LEVADA_TRY(Database::Open(spill_));
  ++puts_since_pruning_;
  return database_->Run(
      "INSERT INTO rows VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET changed = ?3, born = max(born, "
      "?4), cells = ?5",
      table, {row.key, PackPoint(row.changed), PackPoint(row.born), row.cells});
}

Result<std::optional<Overlay::Row>> Overlay::Find(TableId table, const RowKey& key) {
  std::optional<Row> found;
  if (!database_) return found;
  LEVADA_TRY(database_->Run("SELECT key, changed, born, cells FROM rows WHERE tbl = ?1 AND key = ?2", table,
                            {key}, [&](sqlite3_stmt* row) {
                              found = Database::RowOf(row);
                              return false;
                            }));
  return found;
}

Result<void> Overlay::Erase(TableId table, const RowKey& key) {
  if (!database_) return {};
  return database_->Run("DELETE FROM rows WHERE tbl = ?1 AND key = ?2", table, {key});
}

Result<std::vector<Overlay::Row>> Overlay::Page(TableId table, const RowKey& after,
                                                const std::optional<RowKey>& last) {
  std::vector<Row> rows;
  if (!database_) return rows;
  std::size_t bytes = 0;
  LEVADA_TRY(
      database_->Run("SELECT key, changed, born, cells FROM rows WHERE tbl = ?1 AND key > ?2 ORDER BY key",
                     table, {after}, [&](sqlite3_stmt* statement) {
                       Row row = Database::RowOf(statement);
                       if (last && row.key > *last) return false;
                       bytes += row.cells.size();
                       rows.push_back(std::move(row));
                       return bytes < kPageBytes && rows.size() < kPageRows;
                     }));
  return rows;
}

Result<void> Overlay::Prune(LogPoint floor) {
  if (puts_since_pruning_ < std::max(kFewestPutsBetweenPrunings, rows_after_pruning_)) return {};
  puts_since_pruning_ = 0;
  LEVADA_TRY(database_->Run("DELETE FROM rows WHERE changed <= ?2", 0, {PackPoint(floor)}));
  return database_->Run("SELECT count(*), ?1 FROM rows", 0, {}, [this](sqlite3_stmt* row) {
    rows_after_pruning_ = sqlite3_column_int64(row, 0);
    return false;
  });
}

std::string PackCells(std::span<const Cell> cells) {
  ByteBuffer out;
  for (const Cell& cell : cells) {
    if (const auto* bytes = std::get_if<std::string_view>(&cell)) {
      out.AppendValue(static_cast<std::uint32_t>(bytes->size() + 1));
      out.Append(*bytes);
    } else {
      out.AppendValue(std::uint32_t{0});
      out.AppendValue(std::get<Note>(cell));
    }
  }
  return std::string(out.view());
}

std::vector<Cell> UnpackCells(std::string_view packed) {
  std::vector<Cell> cells;
  for (ByteReader in(packed); !in.empty();) {
    if (const std::uint32_t size = in.U32(); size > 0) {
      cells.emplace_back(in.Bytes(size - 1));
    } else {
      cells.emplace_back(std::bit_cast<Note>(in.U64()));
    }
  }
  return cells;
}

bool IsAbsent(const Cell& cell) { return cell == Cell(Note::Absent()); }

void FillAbsent(std::span<Cell> image, std::span<const Cell> base) {
  for (std::size_t i = 0; i < image.size() && i < base.size(); ++i) {
    if (IsAbsent(image[i])) image[i] = base[i];
  }
}

}  // namespace levada::mysql
