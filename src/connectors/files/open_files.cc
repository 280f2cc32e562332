#include "connectors/files/open_files.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/log.h"

namespace levada::files {

OpenFiles::OpenFiles(const Settings& settings, const FileFormat& format, const Store& store,
                     const Journal& journal, ThreadPool& pool, std::int64_t last_stamp)
    : settings_(settings),
      format_(format),
      store_(store),
      journal_(journal),
      finishing_(pool),
      last_stamp_(last_stamp) {}

Result<void> OpenFiles::Add(const Share& share, Chunk chunk) {
  if (const auto file = files_.find(share.series);
      file != files_.end() && !SameColumns(file->second.schema, share.schema)) {
    LEVADA_TRY(End(file));
  }
  const double record_size = static_cast<double>(chunk.size) / static_cast<double>(share.records);
  if (RoomFor(share, record_size) == share.records) return Append(share, std::move(chunk), share.records);

  // Where a file ends was not known when the share was encoded, so one that crosses an end is encoded again.
  // Its rejects were taken the first time.
  for (std::size_t done = 0; done < share.records;) {
    const std::size_t count = std::min(RoomFor(share, record_size), share.records - done);
    ChangeBatch slice = share.Slice(done, count);
    Chunk part = LEVADA_TRY(format_.Encode(slice));
    if (part.size != 0) LEVADA_TRY(Append(share, std::move(part), count - slice.rejects.size()));
    done += count;
  }
  return {};
}

Result<OpenFiles::Ended> OpenFiles::EndAll() {
  while (!files_.empty()) LEVADA_TRY(End(files_.begin()));
  return Ended{std::move(finishing_), std::exchange(drafts_, {}), last_stamp_};
}

std::size_t OpenFiles::RoomFor(const Share& share, double record_size) const {
  std::size_t records = settings_.roll.records;
  std::size_t bytes = settings_.roll.bytes;
  if (const auto file = files_.find(share.series); file != files_.end()) {
    records -= file->second.records;
    bytes -= std::min(bytes - 1, file->second.writer->size());
  }
  const double to_fill = std::ceil(static_cast<double>(bytes) / record_size);
  return std::min(records, static_cast<std::size_t>(std::min(to_fill, static_cast<double>(share.records))));
}

Result<void> OpenFiles::Append(const Share& share, Chunk chunk, std::size_t records) {
  auto file = files_.find(share.series);
  if (file == files_.end()) file = LEVADA_TRY(Start(share));
  Open& open = file->second;
  buffered_ -= open.writer->buffered();
  LEVADA_TRY(open.writer->Add(std::move(chunk)));
  buffered_ += open.writer->buffered();
  open.records += records;
  open.last_use = ++uses_;
  if (open.records >= settings_.roll.records || open.writer->size() >= settings_.roll.bytes)
    LEVADA_TRY(End(file));
  while (buffered_ > settings_.most_buffered) LEVADA_TRY(FlushLargest());
  return {};
}

Result<OpenFiles::Files::iterator> OpenFiles::Start(const Share& share) {
  if (files_.size() >= settings_.most_open) {
    if (!std::exchange(has_warned_of_crowding_, true)) {
      log::Warn(
          "records go to more than {} files at once, so files end early and may be many and small; name "
          "fewer in the path, or raise max_open_files and `ulimit -Hn`",
          settings_.most_open);
    }
    LEVADA_TRY(
        End(std::ranges::min_element(files_, {}, [](const auto& file) { return file.second.last_use; })));
  }
  // Names sort as the files were begun, even if the clock is set back.
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  last_stamp_ = std::max<std::int64_t>(last_stamp_ + 1, now.time_since_epoch().count());
  const Draft& draft =
      drafts_.emplace_back(journal_.DraftName(last_stamp_),
                           fmt::format("{}{:013}-{}{}", share.series.stem, last_stamp_, settings_.token,
                                       settings_.suffix.value_or(format_.ExtensionFor(share.batch))));
  std::unique_ptr<Output> output = LEVADA_TRY(store_.Create(journal_.DraftPath(draft.name)));
  Open open{LEVADA_TRY(format_.Open(std::move(output), share.batch)), share.schema};
  buffered_ += open.writer->buffered();
  return files_.emplace(share.series, std::move(open)).first;
}

Result<void> OpenFiles::End(Files::iterator file) {
  std::unique_ptr<FileWriter> writer = std::move(file->second.writer);
  files_.erase(file);
  buffered_ -= writer->buffered();
  return finishing_.Start([writer = std::move(writer)] { return writer->Finish(); });
}

Result<void> OpenFiles::FlushLargest() {
  const auto buffered = [](const auto& file) { return file.second.writer->buffered(); };
  FileWriter& writer = *std::ranges::max_element(files_, {}, buffered)->second.writer;
  buffered_ -= writer.buffered();
  return writer.Flush();
}

}  // namespace levada::files
