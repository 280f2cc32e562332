// A preloaded library that keeps a program to the test's own servers. It refuses, and notes in the file
// STRAY_LOG, each look-up of a name, and each use of an address that is not loopback or of a port that
// LOCAL_PORTS lacks. That variable is like ",80,81,", or "any".

#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

template <typename Function>
Function* Next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

bool Refuse(const std::string& what) {
  std::ofstream(std::getenv("STRAY_LOG"), std::ios::app) << what << '\n';
  errno = EACCES;
  return false;
}

bool MayLookUp(const std::string& name) {
  std::array<char, 256> own{};
  gethostname(own.data(), own.size() - 1);
  in6_addr number{};
  return name == "localhost" || name == own.data() || inet_pton(AF_INET, name.c_str(), &number) == 1 ||
         inet_pton(AF_INET6, name.c_str(), &number) == 1 || Refuse("looked up " + name);
}

bool MayUse(const sockaddr* address, socklen_t size) {
  if (address->sa_family != AF_INET && address->sa_family != AF_INET6) return true;
  std::array<char, NI_MAXHOST> host_text{};
  std::array<char, NI_MAXSERV> port_text{};
  getnameinfo(address, size, host_text.data(), host_text.size(), port_text.data(), port_text.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string host = host_text.data();
  const std::string port = port_text.data();
  const std::string ports = std::getenv("LOCAL_PORTS");
  const bool is_loopback = host == "127.0.0.1" || host == "::ffff:127.0.0.1" || host == "::1";
  const bool is_ours = ports == "any" || ports.contains("," + port + ",");
  return port == "0" || (is_loopback && is_ours) || Refuse("used " + host + ":" + port);
}

}  // namespace

extern "C" {

int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  if (name != nullptr && !MayLookUp(name)) return EAI_NONAME;
  return Next<decltype(getaddrinfo)>("getaddrinfo")(name, service, hints, found);
}

int connect(int socket, const sockaddr* address, socklen_t size) {
  return MayUse(address, size) ? Next<decltype(connect)>("connect")(socket, address, size) : -1;
}

int bind(int socket, const sockaddr* address, socklen_t size) noexcept {
  return MayUse(address, size) ? Next<decltype(bind)>("bind")(socket, address, size) : -1;
}
}
