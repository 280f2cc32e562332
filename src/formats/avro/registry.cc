#include "formats/avro/registry.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/authorities.h"
#include "base/file.h"
#include "base/json_reader.h"

namespace levada::avro {
namespace {

using enum ErrorKind;

constexpr long kConnectSeconds = 10;
constexpr long kRequestSeconds = 30;
constexpr std::size_t kLargestReply = 16 << 20;
constexpr std::int64_t kUnknownSchema = 40403;

constexpr std::array kLastingFaults{CURLE_URL_MALFORMAT, CURLE_UNSUPPORTED_PROTOCOL, CURLE_WRITE_ERROR,
                                    CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE};

std::size_t Gather(char* bytes, std::size_t /*one*/, std::size_t count, void* into) {
  auto& reply = *static_cast<std::string*>(into);
  reply.append(bytes, count);
  return reply.size() > kLargestReply ? 0 : count;
}

Error Refusal(long status, std::string_view reply) {
  const JsonObject said = JsonObject::Parse(reply).value_or({});
  const bool may_pass = status >= 500 || status == 408 || status == 429;
  const ErrorKind lasting = said.Integer("error_code") == kUnknownSchema ? kBadData : kConfig;
  Error error = Fail(may_pass ? kTransient : lasting, "HTTP status {}", status);
  if (const auto message = said.Text("message"))
    error = Fail(error.kind(), "{} {:.500?}", error.message(), *message);
  if (status == 401 || status == 403)
    return std::move(error).Hint("check registry_user and registry_password");
  return error;
}

/// The reply to a GET, or to a POST if there is a `body`. Redirections are not followed.
Result<std::string> Ask(const RegistryOptions& options, const std::string& url,
                        const std::string& body = "") {
  static const CURLcode kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/vnd.schemaregistry.v1+json"),
      curl_slist_free_all);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  if (kStarted != CURLE_OK || !handle) return Fail(kFailed, "libcurl did not start");

  std::string reply;
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kRequestSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Gather);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  const std::string authorities = options.authorities.empty() ? AuthoritiesFile() : options.authorities;
  if (!authorities.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities.c_str());
  if (!options.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, options.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, options.password.text.c_str());
  }
  if (!body.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.c_str());
  }
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    const ErrorKind kind = std::ranges::contains(kLastingFaults, code) ? kConfig : kTransient;
    return Fail(kind, "asking {}: {}", url, curl_easy_strerror(code));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status != 200) return Refusal(status, reply).While("asking {}", url);
  // libcurl reports no fault if the connection closes amid the headers.
  if (reply.empty()) return Fail(kTransient, "asking {}: the answer was cut short", url);
  return reply;
}

Result<TypePtr> SchemaIn(std::string_view reply) {
  const JsonObject said = JsonObject::Parse(reply).value_or({});
  if (said.Get("type"))
    return ParseSchema(reply);  // The schema alone, as a URL that ends in /schema gives it.
  if (!said.Text("schema")) return Fail(kConfig, "the reply is not a schema registry's");
  if (said.Text("schemaType").value_or("AVRO") != "AVRO") return Fail(kBadData, "the schema is not Avro's");
  if (!JsonItems(said.Get("references").value_or("[]")).value_or({}).empty()) {
    return Fail(kBadData, "schemas that refer to other subjects are not supported");
  }
  return ParseSchema(*said.Text("schema"));
}

Result<TypePtr> FetchSchema(const RegistryOptions& options, const std::string& url) {
  return SchemaIn(LEVADA_TRY(Ask(options, url))).While("{}", url);
}

Result<TypePtr> AsRecord(Result<TypePtr> schema) {
  if (!schema && schema.error().kind() != kTransient) return std::move(schema).error().As(kConfig);
  if (schema && (*schema)->kind != Kind::kRecord) return Fail(kConfig, "the schema is not that of a record");
  return schema;
}

}  // namespace

void RegistryOptions::Declare(OptionSet& options, bool with_url) {
  if (with_url) {
    options.Add("registry", &url,
                "For avro: the URL of a schema registry. Each message then starts with its schema's id.");
  }
  options.Add("registry_user", &user, "For a schema registry that asks for a login.");
  options.Add("registry_password", &password, "The password of `registry_user`.");
  options.Add("registry_ca", &authorities, "A file of the certificates by which to trust a schema registry.");
}

Result<void> CheckRegistryUrl(std::string_view option, std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return Fail(kConfig, "the option {} takes a URL that starts with http:// or https://", option);
  }
  if (!url.contains('@')) return {};
  return Fail(kConfig, "the URL in the option {} takes no login", option)
      .Hint("set registry_user and registry_password");
}

Result<TypePtr> ParseRecordSchema(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return AsRecord(ParseSchema(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)));
}

Result<TypePtr> ReadRecordSchema(const std::string& path) {
  Result<std::string> text = ReadFile(path, kLargestReply);
  if (!text) return std::move(text).error().As(kConfig);
  return ParseRecordSchema(*text).While("the schema {}", path);
}

Result<TypePtr> FetchRecordSchema(const RegistryOptions& options, const std::string& url) {
  return AsRecord(FetchSchema(options, url));
}

Result<std::shared_ptr<Registry>> Registry::Make(RegistryOptions options) {
  LEVADA_TRY(CheckRegistryUrl("registry", options.url));
  while (options.url.ends_with('/')) options.url.pop_back();
  auto registry = std::make_shared<Registry>();
  registry->options_ = std::move(options);
  return registry;
}

Result<TypePtr> Registry::Find(std::uint32_t id) const {
  return FetchSchema(options_, fmt::format("{}/schemas/ids/{}", options_.url, id));
}

Result<std::uint32_t> Registry::Register(const std::string& subject, const Type& type) const {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, subject.data(), static_cast<int>(subject.size())), curl_free);
  const std::string url = fmt::format("{}/subjects/{}/versions", options_.url, escaped.get());
  ByteBuffer schema;
  AppendJsonString(PrintSchema(type), schema);
  const std::string reply = LEVADA_TRY(Ask(options_, url, fmt::format(R"({{"schema":{}}})", schema.view())));
  const std::int64_t id = JsonObject::Parse(reply).value_or({}).Integer("id").value_or(-1);
  if (!std::in_range<std::uint32_t>(id))
    return Fail(kConfig, "{}: the reply is not a schema registry's", url);
  return static_cast<std::uint32_t>(id);
}

}  // namespace levada::avro
