#include "connectors/hudi/store/s3_uploads.h"

#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "base/strings.h"

namespace levada::hudi {
namespace {

/// S3 takes parts from 5 MiB, and 10,000 of them.
constexpr std::size_t kPartBytes = 5 << 20;
constexpr std::size_t kMostWaitingBytes = 8 * kPartBytes;
constexpr std::size_t kThreads = 16;

/// What a task counts for beside its bytes, so that there is a limit to small ones too.
constexpr std::size_t kTaskBytes = 64 << 10;

}  // namespace

template <typename T>
std::shared_future<Result<T>> S3Uploads::Submit(std::size_t bytes,
                                                std::move_only_function<Result<T>()> task) {
  bytes += kTaskBytes;
  {
    std::unique_lock lock(mutex_);
    sent_.wait(lock, [&] { return waiting_bytes_ + bytes <= kMostWaitingBytes; });
    waiting_bytes_ += bytes;
  }
  std::promise<Result<T>> promise;
  std::shared_future<Result<T>> outcome = promise.get_future();
  threads_.Submit([this, bytes, task = std::move(task), promise = std::move(promise)]() mutable {
    promise.set_value(std::exchange(task, nullptr)());
    const std::scoped_lock lock(mutex_);
    waiting_bytes_ -= bytes;
    sent_.notify_all();
  });
  return outcome;
}

/// One that is dropped, or fails, is left for the recovery that follows to abort.
class S3Uploads::Parts final : public Upload {
 public:
  Parts(S3Uploads& all, std::string key, std::string ticket_key)
      : all_(all), key_(std::move(key)), ticket_key_(std::move(ticket_key)) {
    id_ = all.Submit<std::string>(0, [&all, key = key_]() -> Result<std::string> {
      LEVADA_TRY(all.may_change_());
      return all.bucket_.StartUpload(key);
    });
  }

  Result<void> Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (part_.size() == kPartBytes) Send();
      part_.reserve(kPartBytes);
      const std::string_view some = bytes.substr(0, kPartBytes - part_.size());
      part_ += some;
      bytes.remove_prefix(some.size());
    }
    return {};
  }

  Result<void> Finish() override {
    Send();
    auto outcome = all_.Submit<void>(
        0, [&all = all_, key = key_, ticket_key = ticket_key_, id = id_, parts = tags_]() -> Result<void> {
          std::vector<std::string> tags;
          tags.reserve(parts.size());
          for (const Answer& part : parts) tags.push_back(LEVADA_TRY(part.get()));
          LEVADA_TRY(all.may_change_());
          if (ticket_key.empty()) return all.bucket_.FinishUpload(key, *id.get(), tags);
          LEVADA_TRY(all.bucket_.Put(ticket_key, fmt::format("{}\n{}", *id.get(), fmt::join(tags, "\n"))));
          return {};
        });
    const std::scoped_lock lock(all_.mutex_);
    all_.finished_[ticket_key_.empty() ? key_ : ticket_key_] = std::move(outcome);
    return {};
  }

 private:
  using Answer = std::shared_future<Result<std::string>>;

  void Send() {
    const int number = static_cast<int>(tags_.size()) + 1;
    const std::size_t size = part_.size();
    auto send = [&all = all_, key = key_, id = id_, number,
                 bytes = std::exchange(part_, {})]() -> Result<std::string> {
      const std::string upload = LEVADA_TRY(id.get());
      LEVADA_TRY(all.may_change_());
      return all.bucket_.UploadPart(key, upload, number, bytes);
    };
    tags_.push_back(all_.Submit<std::string>(size, std::move(send)));
  }

  S3Uploads& all_;
  const std::string key_;
  const std::string ticket_key_;
  Answer id_;
  std::vector<Answer> tags_;
  std::string part_;
};

std::unique_ptr<Upload> S3Uploads::Start(std::string key, std::string ticket_key) {
  threads_.GrowTo(kThreads);
  return std::make_unique<Parts>(*this, std::move(key), std::move(ticket_key));
}

Result<void> S3Uploads::Complete(const std::string& key, std::string_view ticket) const {
  const std::vector<std::string_view> lines = SplitList(ticket, '\n');
  if (lines.size() < 2) return Fail(ErrorKind::kBadData, "the ticket for the upload of {} is damaged", key);
  LEVADA_TRY(may_change_());
  return bucket_.FinishUpload(key, std::string(lines.front()),
                              std::vector<std::string>(lines.begin() + 1, lines.end()));
}

Result<void> S3Uploads::Await(const std::string& key) {
  std::unique_lock lock(mutex_);
  const auto upload = finished_.extract(key);
  lock.unlock();
  return upload ? upload.mapped().get() : Result<void>();
}

void S3Uploads::Settle() {
  std::unique_lock lock(mutex_);
  sent_.wait(lock, [this] { return waiting_bytes_ == 0; });
  finished_.clear();
}

}  // namespace levada::hudi
