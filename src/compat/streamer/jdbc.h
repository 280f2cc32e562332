#pragma once

#include <string>

#include "compat/streamer/job.h"

namespace levada::compat::streamer {

/// The way to a database, as levada's SQL endpoints take it.
struct Jdbc {
  std::string url;  ///< With no password and no options.
  Options options;
};

/// `user` and `password` may be null. No problem quotes the URL.
Jdbc TranslateJdbcUrl(const Setting& url, const Setting* user, const Setting* password, Findings& findings);

}  // namespace levada::compat::streamer
