#include "connectors/stdio/stdout_sink.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <utility>

#include "base/buffer_pool.h"
#include "base/file.h"
#include "base/poll.h"
#include "engine/inspector.h"
#include "engine/position_eraser.h"
#include "engine/sink.h"
#include "engine/state_store.h"
#include "formats/format_options.h"
#include "formats/records/csv.h"
#include "model/resume_hints.h"

namespace levada::stdio {
namespace {

constexpr std::size_t kSpareBufferBytes = 16 << 20;

/// Held to write, so that the records of this process's pipelines do not mix.
std::mutex& OutputMutex() {
  static std::mutex mutex;
  return mutex;
}

/// If the output is a file that ends with the last `bytes` written to it, removes them.
void TakeBack(int descriptor, std::size_t bytes) {
  struct stat status{};
  const off_t end = ::lseek(descriptor, 0, SEEK_CUR);
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size != end) return;
  const off_t start = end - static_cast<off_t>(bytes);
  if (::ftruncate(descriptor, start) == 0) ::lseek(descriptor, start, SEEK_SET);
}

/// Ends the line that a kill left unfinished in a file, which would otherwise spoil the next record too.
void EndLastLine(int descriptor) {
  const std::scoped_lock lock(OutputMutex());
  struct stat status{};
  if (::fstat(descriptor, &status) != 0 || status.st_size == 0) return;
  // The descriptor itself is only for writing.
  const Result<File> file = File::Open(fmt::format("/proc/self/fd/{}", descriptor), O_RDONLY);
  char last = '\n';
  if (file) std::ignore = file->ReadAt(static_cast<std::uint64_t>(status.st_size) - 1, {&last, 1});
  if (last != '\n') std::ignore = ::write(descriptor, "\n", 1);
}

/// Writes all of `records`, or to a file none.
Result<void> WriteWhole(int descriptor, std::string_view records) {
  const std::scoped_lock lock(OutputMutex());
  const std::size_t size = records.size();
  while (!records.empty()) {
    const ssize_t count = ::write(descriptor, records.data(), records.size());
    if (count >= 0) {
      records.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd room{.fd = descriptor, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno == EPIPE) {
      return Stopped();
    } else if (errno != EINTR) {
      Error error = FailWithErrno("writing to", "standard output");
      TakeBack(descriptor, size - records.size());
      return error;
    }
  }
  return {};
}

bool IsText(FormatOptions::Format format) {
  using enum FormatOptions::Format;
  return format != kArrow && format != kCanalProtobuf && format != kFlumeAvro && format != kAvro;
}

class StdoutInspector final : public SinkInspector {
 public:
  explicit StdoutInspector(const PipelineContext& context) : context_(context) {}

  std::vector<Finding> Check() override {
    if (!context_.keeps_state) return {{"state", "none is kept without --state, so each run starts afresh"}};
    return {{"state", CheckWritableDirectory(context_.state_directory)}};
  }

  Result<std::optional<Checkpoint>> Peek() override {
    if (!context_.keeps_state) return std::nullopt;
    return StateStore::Peek(context_.state_directory);
  }

 private:
  const PipelineContext& context_;
};

class StdoutSink final : public Sink, public PositionEraser {
 public:
  StdoutSink(int descriptor, std::unique_ptr<Encoder> encoder, FormatOptions::Format format,
             PipelineContext context)
      : descriptor_(descriptor),
        encoder_(std::move(encoder)),
        is_csv_(format == FormatOptions::Format::kCsv),
        is_text_(IsText(format)),
        context_(std::move(context)) {}

  /// While it runs, the saved position says that the output may be ahead of it. A clean end takes that back.
  ~StdoutSink() override {
    if (store_ && exact_ && synced_) std::ignore = store_->Save(*exact_);
  }

  Result<std::optional<Checkpoint>> Recover() override {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) return FailWithErrno("examining", "standard output");
    is_file_ = S_ISREG(status.st_mode);
    WidenPipe(descriptor_);

    if (!context_.keeps_state) return std::nullopt;
    exact_ = LEVADA_TRY(LEVADA_TRY(Store())->Load());
    if (is_file_ && is_text_) EndLastLine(descriptor_);
    if (exact_) LEVADA_TRY(store_->Save(resume_hints::MayBeAheadOf(*exact_)));
    return exact_;
  }

  Result<Delivery> Prepare(ChangeBatch& batch) const override {
    ByteBuffer records = buffers_.Take();
    LEVADA_TRY(encoder_->Encode(batch, records));
    csv::Headers headers = is_csv_ ? csv::Headers::Of(batch) : csv::Headers();
    return Delivery([this, records = std::move(records), headers = std::move(headers)]() mutable {
      exact_.reset();
      Result<void> written = WriteWhole(descriptor_, headers.Continue(csv_header_, records.view()));
      buffers_.Return(std::move(records));
      return written;
    });
  }

  std::future<Result<void>> Commit(Checkpoint upto) override {
    exact_ = upto;
    // The thread that waits for a commit is not the one that delivers, so it may as well do the work.
    return std::async(std::launch::deferred, [this, upto = std::move(upto)]() -> Result<void> {
      if (!store_) return {};
      synced_ = !is_file_ || ::fdatasync(descriptor_) == 0;
      if (!synced_) return FailWithErrno("syncing", "standard output");
      return store_->Save(resume_hints::MayBeAheadOf(upto));
    });
  }

  [[nodiscard]] std::chrono::milliseconds commit_interval() const override { return std::chrono::seconds(1); }

  [[nodiscard]] SinkTraits traits() const override {
    SinkTraits traits = encoder_->traits();
    traits.shows_uncommitted = true;
    return traits;
  }

  [[nodiscard]] std::unique_ptr<SinkInspector> Inspect() const override {
    return std::make_unique<StdoutInspector>(context_);
  }

  Result<void> ErasePosition() override { return LEVADA_TRY(Store())->Erase(); }

 private:
  Result<StateStore*> Store() {
    if (!store_) store_ = LEVADA_TRY(StateStore::Open(context_.state_directory));
    return &*store_;
  }

  const int descriptor_;
  const std::unique_ptr<Encoder> encoder_;
  const bool is_csv_;
  const bool is_text_;
  const PipelineContext context_;
  mutable std::string csv_header_;  ///< The last one written. Only deliveries touch it.
  mutable BufferPool buffers_{kSpareBufferBytes};
  bool is_file_ = false;
  std::optional<StateStore> store_;
  mutable std::optional<Checkpoint> exact_;  ///< The last position, if nothing was written after it.
  bool synced_ = true;
};

class StdoutConnector final : public SinkConnector {
 public:
  explicit StdoutConnector(int descriptor) : descriptor_(descriptor) {}

  void Declare(OptionSet& options) override { format_.Declare(options); }

  Result<std::unique_ptr<Sink>> Make(const Url& /*url*/, const PipelineContext& context) override {
    return std::make_unique<StdoutSink>(descriptor_, LEVADA_TRY(format_.MakeStreamEncoder()),
                                        format_.format(), context);
  }

 private:
  int descriptor_;
  FormatOptions format_;
};

}  // namespace

std::unique_ptr<SinkConnector> MakeStdoutConnector(int descriptor) {
  return std::make_unique<StdoutConnector>(descriptor);
}

}  // namespace levada::stdio
