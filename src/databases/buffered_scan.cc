#include "databases/buffered_scan.h"

#include <utility>

#include "databases/relations.h"

namespace levada::sql {
namespace {

class BufferedScan final : public Scan {
 public:
  BufferedScan(RowReader read, RowsDecoder decode)
      : read_(std::move(read)), decode_(std::make_shared<const RowsDecoder>(std::move(decode))) {}

  Result<std::optional<Fetched>> Next(std::size_t bytes) override {
    ByteBuffer rows;
    rows.Reserve(size_hint_);
    std::size_t count = 0;
    std::size_t last_start = 0;
    while (!has_ended_ && (count == 0 || rows.size() < bytes)) {
      const std::string_view row = LEVADA_TRY(read_());
      has_ended_ = row.empty();
      if (has_ended_) break;
      last_start = rows.size();
      rows.AppendValue(static_cast<std::uint32_t>(row.size()));
      rows.Append(row);
      ++count;
    }
    if (count == 0) return std::nullopt;
    last_ = rows.view().substr(last_start);
    size_hint_ = has_ended_ ? 0 : rows.size() + (rows.size() / 16);
    const std::size_t weight = WeightOfFetched(rows.size());
    return Fetched{count, weight, [decode = decode_, rows = std::move(rows), count]() mutable {
                     return (*decode)(std::move(rows), count);
                   }};
  }

  Result<TableRows> Last() override {
    ByteBuffer row;
    row.Append(last_);
    return (*decode_)(std::move(row), 1);
  }

 private:
  RowReader read_;
  std::shared_ptr<const RowsDecoder> decode_;
  std::string last_;
  std::size_t size_hint_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Scan> MakeBufferedScan(RowReader read, RowsDecoder decode) {
  return std::make_unique<BufferedScan>(std::move(read), std::move(decode));
}

}  // namespace levada::sql
