#include "storage/bucket.h"

#include <arrow/filesystem/s3fs.h>
#include <aws/core/client/RetryStrategy.h>
#include <aws/core/utils/StringUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/ListMultipartUploadsRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/strings.h"
#include "storage/s3_errors.h"

namespace levada::storage {
namespace {

namespace model = Aws::S3::Model;
using Aws::Http::HttpResponseCode;

constexpr std::size_t kKeysPerRemoval = 1000;
constexpr unsigned kMostConnections = 32;

/// Refusals that are not for good, although their status is of the kind that is.
constexpr auto kPassingErrors =
    std::to_array<std::string_view>({"ExpiredToken", "IncompleteBody", "NoSuchKey", "NoSuchUpload",
                                     "RequestTimeTooSkewed", "RequestTimeout"});
constexpr std::array kPassingStatuses{408, 409, 412, 429, 499};

/// A request's body that is read where it lies.
class Body final : private Aws::Utils::Stream::PreallocatedStreamBuf, public std::iostream {
 public:
  explicit Body(std::string_view bytes)
      : PreallocatedStreamBuf(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())),
                              bytes.size()),
        std::iostream(this) {}
};

bool Is(const auto& outcome, HttpResponseCode code) {
  return !outcome.IsSuccess() && outcome.GetError().GetResponseCode() == code;
}

bool Is(const auto& outcome, std::string_view name) {
  return !outcome.IsSuccess() && outcome.GetError().GetExceptionName() == name;
}

ErrorKind KindOf(const Aws::S3::S3Error& error) {
  const int status = static_cast<int>(error.GetResponseCode());
  if (std::ranges::contains(kPassingErrors, error.GetExceptionName()) ||
      std::ranges::contains(kPassingStatuses, status)) {
    return ErrorKind::kTransient;
  }
  return status >= 300 && status <= 501 && status != 500 ? ErrorKind::kConfig : ErrorKind::kTransient;
}

std::string Decoded(const std::string& key) { return Aws::Utils::StringUtils::URLDecode(key.c_str()); }

}  // namespace

template <typename Request>
Request Bucket::About(const std::string& key) const {
  Request request;
  request.SetBucket(name_);
  request.SetKey(key);
  return request;
}

template <typename Outcome>
Error Bucket::FailureOf(const Outcome& outcome, std::string_view action, std::string_view key) const {
  const Aws::S3::S3Error& error = outcome.GetError();
  const std::string& name = error.GetExceptionName();
  return AdviseOnS3(Fail(KindOf(error), "{} s3://{}/{}: {}{}{}", action, name_, key, name,
                         name.empty() ? "" : ": ", error.GetMessage()));
}

Result<Bucket> Bucket::Connect(const Location& location) {
  const arrow::fs::S3Options options = LEVADA_TRY(location.StartS3());
  Aws::S3::S3ClientConfiguration config(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  if (!options.region.empty()) config.region = options.region;
  config.endpointOverride = options.endpoint_override;
  config.useVirtualAddressing = options.endpoint_override.empty();
  config.connectTimeoutMs = static_cast<long>(options.connect_timeout * 1000);
  config.requestTimeoutMs = static_cast<long>(options.request_timeout * 1000);
  config.retryStrategy = std::make_shared<Aws::Client::StandardRetryStrategy>(kS3Attempts);
  config.maxConnections = kMostConnections;
  config.disableExpectHeader = true;
  return Bucket(std::make_shared<Aws::S3::S3Client>(options.credentials_provider, nullptr, config),
                location.bucket());
}

Result<std::optional<Bucket::Object>> Bucket::Get(const std::string& key, const std::string& range) const {
  auto request = About<model::GetObjectRequest>(key);
  if (!range.empty()) request.SetRange("bytes=" + range);
  const auto outcome = client_->GetObject(request);
  if (Is(outcome, "NoSuchKey")) return std::nullopt;
  if (Is(outcome, HttpResponseCode::REQUESTED_RANGE_NOT_SATISFIABLE)) return std::optional(Object());
  if (!outcome.IsSuccess()) return FailureOf(outcome, "reading", key);

  const model::GetObjectResult& result = outcome.GetResult();
  Object object{std::string(result.GetContentLength(), '\0'), result.GetETag()};
  if (!result.GetBody().read(object.bytes.data(), std::ssize(object.bytes))) {
    return Fail(ErrorKind::kTransient, "reading s3://{}/{}: the answer was cut short", name_, key);
  }
  const std::string_view whole = result.GetContentRange();
  object.size = ParseNumber<std::uint64_t>(whole.substr(whole.find('/') + 1)).value_or(object.bytes.size());
  return std::optional(std::move(object));
}

Result<std::vector<Bucket::Entry>> Bucket::List(const std::string& prefix, bool whole_tree) const {
  model::ListObjectsV2Request request;
  request.WithBucket(name_).WithPrefix(prefix).SetEncodingType(model::EncodingType::url);
  if (!whole_tree) request.SetDelimiter("/");
  std::vector<Entry> entries;
  while (true) {
    const auto outcome = client_->ListObjectsV2(request);
    if (!outcome.IsSuccess()) return FailureOf(outcome, "listing", prefix);
    const model::ListObjectsV2Result& page = outcome.GetResult();
    const bool is_encoded = page.GetEncodingType() == model::EncodingType::url;
    const auto add = [&](const std::string& key, std::uint64_t size) {
      entries.emplace_back(is_encoded ? Decoded(key) : key, size);
    };
    for (const model::Object& object : page.GetContents()) add(object.GetKey(), object.GetSize());
    for (const model::CommonPrefix& directory : page.GetCommonPrefixes()) add(directory.GetPrefix(), 0);
    if (!page.GetIsTruncated()) return entries;
    request.SetContinuationToken(page.GetNextContinuationToken());
  }
}

Result<std::optional<std::string>> Bucket::Put(const std::string& key, std::string_view bytes,
                                               const std::optional<std::string>& if_tag) const {
  auto request = About<model::PutObjectRequest>(key);
  request.SetBody(std::make_shared<Body>(bytes));
  request.SetContentLength(std::ssize(bytes));
  if (if_tag && if_tag->empty()) request.SetIfNoneMatch("*");
  if (if_tag && !if_tag->empty()) request.SetIfMatch(*if_tag);
  const auto outcome = client_->PutObject(request);
  if (Is(outcome, HttpResponseCode::PRECONDITION_FAILED) || Is(outcome, "NoSuchKey")) return std::nullopt;
  if (!outcome.IsSuccess()) return FailureOf(outcome, "writing", key);
  return std::optional(outcome.GetResult().GetETag());
}

Result<bool> Bucket::CopyIfAbsent(const std::string& from, const std::string& to) const {
  auto request = About<model::CopyObjectRequest>(to);
  request.SetCopySource(name_ + "/" + from);
  request.SetIfNoneMatch("*");
  const auto outcome = client_->CopyObject(request);
  if (Is(outcome, HttpResponseCode::PRECONDITION_FAILED)) return false;
  if (!outcome.IsSuccess()) return FailureOf(outcome, "writing", to);
  return true;
}

Result<void> Bucket::Remove(std::span<const std::string> keys) const {
  if (keys.size() == 1) {
    const auto outcome = client_->DeleteObject(About<model::DeleteObjectRequest>(keys.front()));
    if (outcome.IsSuccess() || Is(outcome, "NoSuchKey")) return {};
    return FailureOf(outcome, "removing", keys.front());
  }
  for (const auto some : keys | std::views::chunk(kKeysPerRemoval)) {
    model::Delete removal;
    removal.SetQuiet(true);
    for (const std::string& key : some) removal.AddObjects(model::ObjectIdentifier().WithKey(key));
    const auto outcome = client_->DeleteObjects(
        model::DeleteObjectsRequest().WithBucket(name_).WithDelete(std::move(removal)));
    if (!outcome.IsSuccess()) return FailureOf(outcome, "removing", some.front());
    // Asked alone, the store says what kind of fault it is.
    for (const model::Error& refused : outcome.GetResult().GetErrors()) {
      LEVADA_TRY(Remove({&refused.GetKey(), 1}));
    }
  }
  return {};
}

Result<std::string> Bucket::StartUpload(const std::string& key) const {
  const auto outcome = client_->CreateMultipartUpload(About<model::CreateMultipartUploadRequest>(key));
  if (!outcome.IsSuccess()) return FailureOf(outcome, "writing", key);
  return outcome.GetResult().GetUploadId();
}

Result<std::string> Bucket::UploadPart(const std::string& key, const std::string& upload, int number,
                                       std::string_view bytes) const {
  auto request = About<model::UploadPartRequest>(key);
  request.WithUploadId(upload).WithPartNumber(number).SetContentLength(std::ssize(bytes));
  request.SetBody(std::make_shared<Body>(bytes));
  const auto outcome = client_->UploadPart(request);
  if (!outcome.IsSuccess()) return FailureOf(outcome, "writing", key);
  return outcome.GetResult().GetETag();
}

Result<void> Bucket::FinishUpload(const std::string& key, const std::string& upload,
                                  std::span<const std::string> part_tags) const {
  model::CompletedMultipartUpload parts;
  for (const auto [index, tag] : part_tags | std::views::enumerate) {
    parts.AddParts(model::CompletedPart().WithPartNumber(static_cast<int>(index) + 1).WithETag(tag));
  }
  auto request = About<model::CompleteMultipartUploadRequest>(key);
  request.WithUploadId(upload).WithMultipartUpload(std::move(parts)).SetIfNoneMatch("*");
  const auto outcome = client_->CompleteMultipartUpload(request);
  if (!outcome.IsSuccess()) return FailureOf(outcome, "writing", key);
  return {};
}

Result<void> Bucket::AbortUploads(const std::string& key) const {
  const auto listed =
      client_->ListMultipartUploads(model::ListMultipartUploadsRequest().WithBucket(name_).WithPrefix(key));
  if (!listed.IsSuccess()) return FailureOf(listed, "listing the uploads of", key);
  for (const model::MultipartUpload& upload : listed.GetResult().GetUploads()) {
    if (upload.GetKey() != key) continue;
    const auto outcome = client_->AbortMultipartUpload(
        About<model::AbortMultipartUploadRequest>(key).WithUploadId(upload.GetUploadId()));
    if (!outcome.IsSuccess() && !Is(outcome, "NoSuchUpload")) {
      return FailureOf(outcome, "aborting the upload of", key);
    }
  }
  return {};
}

}  // namespace levada::storage
