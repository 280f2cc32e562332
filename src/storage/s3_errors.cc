#include "storage/s3_errors.h"

#include <curl/curl.h>

#include <utility>

#include "base/authorities.h"

namespace levada::storage {

Error AdviseOnS3(Error error) {
  const auto says = [&](std::string_view text) { return error.message().contains(text); };
  const auto has_code = [&](CURLcode code) {
    return says(fmt::format("curlCode: {},", std::to_underlying(code)));
  };
  if (has_code(CURLE_PEER_FAILED_VERIFICATION) || has_code(CURLE_SSL_CACERT_BADFILE)) {
    return std::move(error)
        .As(ErrorKind::kConfig)
        .Hint(
            "the store's certificate must name its host, and be from an authority in the file that {} names",
            kAuthoritiesVariable);
  }
  if (says("PermanentRedirect") || says("HTTP status 301")) {
    return std::move(error)
        .As(ErrorKind::kConfig)
        .Hint("set `region` to the bucket's; it wins over AWS_REGION");
  }
  return error;
}

bool IsS3Denial(const Error& error) { return error.message().contains("AWS Error ACCESS_DENIED"); }

}  // namespace levada::storage
