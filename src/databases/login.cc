#include "databases/login.h"

#include <algorithm>

#include "base/file.h"

namespace levada::sql {
namespace {

Result<void> CheckTls(const Login& login) {
  if (login.tls == Login::Tls::kVerifyCa && login.tls_ca.empty())
    return Fail(ErrorKind::kConfig, "tls=verify-ca needs tls_ca");
  if (login.tls_cert.empty() != login.tls_key.empty())
    return Fail(ErrorKind::kConfig, "tls_cert and tls_key go together");
  for (const std::string& path : {login.tls_ca, login.tls_cert, login.tls_key}) {
    if (path.empty()) continue;
    if (login.tls == Login::Tls::kOff) return Fail(ErrorKind::kConfig, "tls=off leaves no use for {}", path);
    if (Result<File> file = File::Open(path, 0); !file) return std::move(file).error().As(ErrorKind::kConfig);
  }
  return {};
}

}  // namespace

void Login::Declare(OptionSet& options) {
  options.Add("user", &user, "The account, if the URL does not name it.");
  options.Add("password", &password, "The account's password, if the URL does not hold it.");
  options.Add("socket", &socket, "A Unix socket to use in place of the host.");
  options.AddChoice("tls", &tls, {"auto", "off", "on", "verify-ca"},
                    "With auto, TLS is used if a server on another machine offers it, or any server insists. "
                    "verify-ca checks the certificate against tls_ca but not that it names the host.");
  options.Add("tls_ca", &tls_ca,
              "A CA certificate file. With it TLS is required and the server is verified.");
  options.Add("tls_cert", &tls_cert, "A client certificate file.");
  options.Add("tls_key", &tls_key, "The key of that certificate.");
  options.Add(
      "timeout", &timeout,
      "How long a server may be silent before levada reconnects, unless it is still working on a statement.");
}

Result<Login> Login::With(const Url& url) const {
  LEVADA_TRY(CheckTls(*this));
  Login login = *this;
  if (user.empty()) login.user = url.user;
  if (password.text.empty()) login.password.text = url.password.value_or("");
  login.timeout = std::max(std::chrono::ceil<std::chrono::seconds>(timeout), std::chrono::seconds(1));
  const auto lacks = [&](std::string_view what) {
    return Fail(ErrorKind::kConfig, "no {} is given", what).Hint("write {}://USER@HOST/DATABASE", url.scheme);
  };
  if (login.user.empty()) return lacks("account");
  if (socket.empty() && url.hosts.empty()) return lacks("host or socket");
  return login;
}

std::string DatabaseOf(const Url& url) {
  std::string_view database = url.path;
  if (database.starts_with('/')) database.remove_prefix(1);
  if (database.ends_with('/')) database.remove_suffix(1);
  return std::string(database);
}

}  // namespace levada::sql
