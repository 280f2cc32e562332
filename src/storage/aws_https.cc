#include "storage/aws_https.h"

#include <aws/core/http/HttpClientFactory.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>

#include <memory>

#include "base/authorities.h"

namespace levada::storage {
namespace {

namespace http = Aws::Http;

class TrustingClients final : public http::HttpClientFactory {
 public:
  [[nodiscard]] std::shared_ptr<http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& given) const override {
    Aws::Client::ClientConfiguration config = given;
    if (config.caFile.empty()) config.caFile = AuthoritiesFile();
    return std::make_shared<http::CurlHttpClient>(config);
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

void PassAuthoritiesToAws() { http::SetHttpClientFactory(std::make_shared<TrustingClients>()); }

}  // namespace levada::storage
