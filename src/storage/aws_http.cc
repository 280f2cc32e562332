#include "storage/aws_http.h"

#include <aws/core/http/HttpClientFactory.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <curl/curl.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/authorities.h"

namespace levada::storage {
namespace {

namespace http = Aws::Http;

/// If a connection closes amid the headers, libcurl reports a success with no body. The SDK would make an
/// empty folder or an empty object of that.
class CheckedClient final : public http::CurlHttpClient {
 public:
  explicit CheckedClient(const Aws::Client::ClientConfiguration& config)
      : CurlHttpClient(config), authorities_(config.caFile.empty() ? AuthoritiesFile() : config.caFile) {}

  std::shared_ptr<http::HttpResponse> MakeRequest(
      const std::shared_ptr<http::HttpRequest>& request,
      Aws::Utils::RateLimits::RateLimiterInterface* read_limiter,
      Aws::Utils::RateLimits::RateLimiterInterface* write_limiter) const override {
    has_all_headers = false;
    auto response = CurlHttpClient::MakeRequest(request, read_limiter, write_limiter);
    if (!has_all_headers && !response->HasClientError()) {
      response->SetResponseCode(http::HttpResponseCode::REQUEST_NOT_MADE);
      response->SetClientErrorType(Aws::Client::CoreErrors::NETWORK_CONNECTION);
      response->SetClientErrorMessage("the answer was cut short");
    }
    return response;
  }

 private:
  void OverrideOptionsOnConnectionHandle(CURL* curl) const override {
    if (!authorities_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities_.c_str());
    // The SDK needs the callback for headers itself, so they are watched in the trace.
    curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, WatchHeaders);
    curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
  }

  /// An interim answer may come before the headers that count, and trailers after them.
  static int WatchHeaders(CURL* /*curl*/, curl_infotype type, const char* bytes, std::size_t size,
                          void* /*none*/) {
    if (type != CURLINFO_HEADER_IN) return 0;
    const std::string_view line(bytes, size);
    if (line.starts_with("HTTP/")) has_all_headers = false;
    if (line == "\r\n" || line == "\n") has_all_headers = true;
    return 0;
  }

  const std::string authorities_;
  /// A request runs on its caller's thread.
  static inline thread_local bool has_all_headers = false;
};

class ClientFactory final : public http::HttpClientFactory {
 public:
  [[nodiscard]] std::shared_ptr<http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& config) const override {
    return std::make_shared<CheckedClient>(config);
  }

  [[nodiscard]] std::shared_ptr<http::HttpRequest> CreateHttpRequest(
      const Aws::String& uri, http::HttpMethod method, const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(http::URI(uri), method, streams);
  }

  [[nodiscard]] std::shared_ptr<http::HttpRequest> CreateHttpRequest(
      const http::URI& uri, http::HttpMethod method, const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }

  void InitStaticState() override { http::CurlHttpClient::InitGlobalState(); }
  void CleanupStaticState() override { http::CurlHttpClient::CleanupGlobalState(); }
};

}  // namespace

void SetAwsHttpClient() { http::SetHttpClientFactory(std::make_shared<ClientFactory>()); }

}  // namespace levada::storage
