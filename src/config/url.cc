#include "config/url.h"

#include <algorithm>
#include <cctype>

#include "base/percent_text.h"
#include "base/strings.h"
#include "config/spelling.h"

// Any part of a mistyped URL may be part of a password, so no error here quotes any of it.
namespace levada {
namespace {

Error Malformed(std::string_view reason) {
  return Fail(ErrorKind::kConfig, "{}", reason)
      .Hint("in a password write @ as %40, / as %2F, ? as %3F and & as %26, or give it with password_file");
}

bool IsScheme(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 && LeadingName(text) == text;
}

bool StartsWithOption(std::string_view text) {
  const std::size_t length = LeadingName(text).size();
  return length > 0 && text.substr(length).starts_with('=');
}

/// In a path with no host a '?' may be a wildcard, so it starts the options only if one follows.
std::size_t FindOptionsAfterGlob(std::string_view text) {
  std::size_t mark = text.find('?');
  while (mark != std::string_view::npos && !StartsWithOption(text.substr(mark + 1)))
    mark = text.find('?', mark + 1);
  return mark;
}

Result<Url::Host> ParseHost(std::string_view text) {
  std::string_view name = text.substr(0, text.find(':'));
  std::string_view rest = text.substr(name.size());
  if (text.starts_with('[')) {
    const std::size_t close = text.find(']');
    if (close == std::string_view::npos)
      return Fail(ErrorKind::kConfig, "the URL's IPv6 address lacks its closing ]");
    name = text.substr(1, close - 1);
    rest = text.substr(close + 1);
  } else if (std::ranges::count(text, ':') > 1) {
    return Fail(ErrorKind::kConfig, "the URL's host has more than one colon")
        .Hint("put an IPv6 address in brackets, as in [::1]:3306");
  }
  if (name.empty()) return Fail(ErrorKind::kConfig, "the URL has a port but no host");
  Url::Host host{PercentDecoded(name)};
  if (rest.empty()) return host;
  if (rest.starts_with(':')) host.port = ParseNumber<std::uint16_t>(rest.substr(1));
  if (host.port.value_or(0) == 0) {
    return Fail(ErrorKind::kConfig, "the URL's port is not a number from 1 to 65535")
        .Hint("the form is scheme://user:password@host:port/path");
  }
  return host;
}

/// Whether `authority` may have been cut short by a raw '/' or '?' in a password that goes on into `rest`.
bool MayEndInsidePassword(std::string_view authority, std::string_view rest) {
  const std::size_t at = rest.find('@');
  if (at == std::string_view::npos || !authority.contains(':')) return false;
  const bool colon_is_of_host = authority.find('@') < authority.find(':');
  return !colon_is_of_host || at < rest.find('?');
}

Result<void> ParseAuthority(std::string_view authority, Url& url) {
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const std::string_view login = authority.substr(0, at);
    const std::size_t colon = login.find(':');
    url.user = PercentDecoded(login.substr(0, colon));
    if (colon != std::string_view::npos) url.password = PercentDecoded(login.substr(colon + 1));
    authority.remove_prefix(at + 1);
  }
  for (const std::string_view host : SplitList(authority, ','))
    url.hosts.push_back(LEVADA_TRY(ParseHost(host)));
  return {};
}

Result<void> ParseQuery(std::string_view query, Url& url) {
  for (const std::string_view option : SplitList(query, '&')) {
    if (!StartsWithOption(option)) return Malformed("an option in the URL is not of the form key=value");
    const std::size_t equals = option.find('=');
    url.query.emplace_back(option.substr(0, equals), PercentDecoded(option.substr(equals + 1)));
  }
  return {};
}

}  // namespace

Result<Url> Url::Parse(std::string_view text) {
  text = TrimSpace(text);
  if (PercentDecoded(text).contains('\0')) return Fail(ErrorKind::kConfig, "the URL holds a NUL character");

  Url url;
  if (text == "-" || text.starts_with("-?")) {
    url.scheme = "-";
    text.remove_prefix(1);
  } else {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos || !IsScheme(text.substr(0, colon))) {
      return Fail(ErrorKind::kConfig, "the URL does not start with a scheme")
          .Hint("write it as scheme://user@host/path, or as scheme:path for local files");
    }
    url.scheme = AsciiLower(text.substr(0, colon));
    text.remove_prefix(colon + 1);
    url.has_authority = text.starts_with("//");
  }

  if (url.has_authority) {
    const std::string_view authority = text.substr(2, text.substr(2).find_first_of("/?"));
    text.remove_prefix(2 + authority.size());
    if (MayEndInsidePassword(authority, text)) {
      return Malformed("the URL has an @ after a / or ?, so it is not clear where its host starts");
    }
    LEVADA_TRY(ParseAuthority(authority, url));
  }
  const bool may_be_glob = url.scheme != "-" && url.hosts.empty() && url.user.empty();
  const std::size_t mark = may_be_glob ? FindOptionsAfterGlob(text) : text.find('?');
  url.path = PercentDecoded(text.substr(0, mark));
  if (mark != std::string_view::npos) LEVADA_TRY(ParseQuery(text.substr(mark + 1), url));
  return url;
}

std::string Url::Identity() const {
  if (scheme == "-") return scheme;
  std::string identity = scheme + (has_authority ? "://" : ":");
  for (const Host& host : hosts) {
    if (&host != hosts.data()) identity += ',';
    identity += host.name.contains(':') ? "[" + host.name + "]" : host.name;
    if (host.port) identity += ":" + std::to_string(*host.port);
  }
  return identity + path;
}

}  // namespace levada
