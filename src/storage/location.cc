#include "storage/location.h"

#include <arrow/filesystem/hdfs.h>
#include <arrow/filesystem/localfs.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/io/hdfs.h>
#include <aws/core/auth/AWSCredentialsProvider.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <tuple>

#include "storage/arrow_errors.h"
#include "storage/aws_http.h"

namespace levada::storage {
namespace {

using FileSystemPtr = std::shared_ptr<arrow::fs::FileSystem>;

constexpr double kConnectSeconds = 10;

/// `given`, or else the first of the environment's variables that is set.
std::string OrFromEnvironment(const std::string& given, std::initializer_list<const char*> variables) {
  if (!given.empty()) return given;
  for (const char* name : variables) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

}  // namespace

/// Starts the SDK on first use, and stops it when the last location in S3 is gone. That cannot wait for the
/// exit, when some of what it needs is destroyed already.
class Location::AwsSdk {
 public:
  static std::shared_ptr<AwsSdk> Share() {
    static std::mutex mutex;
    static std::weak_ptr<AwsSdk> shared;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<AwsSdk> sdk = shared.lock();
    if (!sdk) shared = sdk = std::make_shared<AwsSdk>();
    return sdk;
  }

  ~AwsSdk() {
    if (started_ && started_->ok()) std::ignore = arrow::fs::FinalizeS3();
  }

  Result<void> Start() {
    std::call_once(once_, [this] {
      SetAwsHttpClient();
      started_ = arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off});
    });
    return Checked(*started_, "starting", "the AWS SDK");
  }

 private:
  std::once_flag once_;
  std::optional<arrow::Status> started_;
};

void Location::Declare(OptionSet& options) {
  if (storage_ != Storage::kS3) return;
  options.Add("endpoint", &endpoint_,
              "The address of a store other than Amazon's, such as http://minio:9000. By default, "
              "AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL.");
  options.Add("region", &region_, "By default AWS_REGION, or else Amazon is asked where the bucket is.");
  options.Add("access_key", &access_key_,
              "The access key's ID. Without it, credentials are found where all AWS tools look for them.");
  options.Add("secret_key", &secret_key_, "The secret of `access_key`.");
  options.Add("session_token", &session_token_, "For temporary credentials.");
  options.Add("anonymous", &anonymous_, "Use no credentials, for a public bucket.");
  options.Add("timeout", &timeout_, "How long the store may be silent before a request is sent again.");
}

Result<void> Location::SetUrl(const Url& url) {
  url_ = url;
  path_ = url.path;
  if (url.password) return Fail(ErrorKind::kConfig, "a {} URL takes no password", url.scheme);
  if (url.hosts.size() > 1) return Fail(ErrorKind::kConfig, "a {} URL has at most one host", url.scheme);
  if (storage_ == Storage::kS3) return SetS3Url(url);
  if (path_.empty()) return Fail(ErrorKind::kConfig, "the URL has no path");
  return {};
}

Result<void> Location::SetS3Url(const Url& url) {
  if (url.hosts.empty() || url.hosts.front().port || !url.user.empty()) {
    return Fail(ErrorKind::kConfig, "an s3 URL has the form s3://bucket/PATH")
        .Hint("the server and the account are the options endpoint, access_key and secret_key");
  }
  if (access_key_.empty() != secret_key_.text.empty() ||
      (access_key_.empty() && !session_token_.text.empty())) {
    return Fail(ErrorKind::kConfig, "the options access_key and secret_key are given together");
  }
  if (!endpoint_.empty() &&
      (endpoint_.contains('@') || !(endpoint_.starts_with("http://") || endpoint_.starts_with("https://")))) {
    return Fail(ErrorKind::kConfig, "the option endpoint has the form https://host:port or http://host:port");
  }
  path_ = url.hosts.front().name + url.path;
  aws_sdk_ = AwsSdk::Share();
  return {};
}

Result<FileSystemPtr> Location::Connect() const {
  if (storage_ == Storage::kLocal) return std::make_shared<arrow::fs::LocalFileSystem>();
  if (storage_ == Storage::kS3) {
    return LEVADA_TRY(
        Checked(arrow::fs::S3FileSystem::Make(LEVADA_TRY(StartS3())), "reaching the bucket", bucket()));
  }
  return LEVADA_TRY(
      Checked(arrow::fs::HadoopFileSystem::Make(LEVADA_TRY(StartHdfs())), "reaching", url_.Identity()));
}

Result<std::shared_ptr<arrow::io::HadoopFileSystem>> Location::ConnectToHdfsClient() const {
  const arrow::fs::HdfsOptions options = LEVADA_TRY(StartHdfs());
  std::shared_ptr<arrow::io::HadoopFileSystem> client;
  LEVADA_TRY(Checked(arrow::io::HadoopFileSystem::Connect(&options.connection_config, &client), "reaching",
                     url_.Identity()));
  return client;
}

Result<arrow::fs::S3Options> Location::StartS3() const {
  using arrow::fs::S3Options;
  LEVADA_TRY(aws_sdk_->Start());
  S3Options options = S3Options::Anonymous();
  if (!anonymous_) {
    options = access_key_.empty()
                  ? S3Options::Defaults()
                  : S3Options::FromAccessKey(access_key_, secret_key_.text, session_token_.text);
    // The SDK would send its requests unsigned, and the store's refusal would hide the cause.
    if (options.credentials_provider->GetAWSCredentials().IsEmpty()) {
      return Fail(ErrorKind::kTransient, "no AWS credentials were found, or their server did not answer")
          .Hint("give access_key and secret_key, or set anonymous=true for a public bucket");
    }
  }
  options.endpoint_override = OrFromEnvironment(endpoint_, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  options.region = OrFromEnvironment(region_, {"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (options.region.empty() && options.endpoint_override.empty()) {
    options.region =
        LEVADA_TRY(Checked(arrow::fs::ResolveS3BucketRegion(bucket()), "locating the bucket", bucket()));
  }
  options.connect_timeout = kConnectSeconds;
  // The SDK counts whole seconds, and takes 0 for no limit.
  options.request_timeout = std::max(1.0, std::chrono::duration<double>(timeout_).count());
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsStandardRetryStrategy(kS3Attempts);
  options.background_writes = false;  // They queue without limit.
  options.allow_delayed_open = true;  // A small object then takes one request.
  return options;
}

Result<arrow::fs::HdfsOptions> Location::StartHdfs() const {
  if (const arrow::Status loaded = arrow::io::HaveLibHdfs(); !loaded.ok()) {
    return Fail(ErrorKind::kConfig, "hdfs:// needs this machine's Hadoop client: {}",
                loaded.message().substr(0, loaded.message().find('\n')))
        .Hint("set JAVA_HOME, and HADOOP_HOME or else ARROW_LIBHDFS_DIR, the folder of libhdfs.so");
  }
  if (OrFromEnvironment("", {"CLASSPATH"}).empty()) {
    return Fail(ErrorKind::kConfig, "hdfs:// needs Hadoop's classes, and CLASSPATH is not set")
        .Hint("export CLASSPATH=$(hadoop classpath --glob)");
  }
  // Wherever a value is 0 or "default", Hadoop's own configuration decides.
  arrow::fs::HdfsOptions options;
  options.ConfigureReplication(0);
  options.ConfigureEndPoint("default", 0);
  if (!url_.hosts.empty()) {
    const auto& [name, port] = url_.hosts.front();
    options.ConfigureEndPoint(name.contains(':') ? "hdfs://[" + name + "]" : "hdfs://" + name,
                              port.value_or(0));
  }
  options.ConfigureUser(url_.user);
  return options;
}

}  // namespace levada::storage
