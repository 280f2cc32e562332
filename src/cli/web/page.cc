#include "cli/web/page.h"

#include <span>

namespace levada::cli {
namespace {

constexpr unsigned char kMarkup[] = {
#embed "page/index.html"
};
constexpr unsigned char kStyle[] = {
#embed "page/style.css"
};
constexpr unsigned char kIcon[] = {
#embed "page/icon.svg"
};
constexpr unsigned char kMain[] = {
#embed "page/main.js"
};
constexpr unsigned char kCard[] = {
#embed "page/card.js"
};
constexpr unsigned char kPlot[] = {
#embed "page/plot.js"
};
constexpr unsigned char kDom[] = {
#embed "page/dom.js"
};
constexpr unsigned char kWords[] = {
#embed "page/words.js"
};

struct Part {
  std::string_view path;
  const char* type;
  std::span<const unsigned char> bytes;
};

constexpr const char* kScript = "text/javascript; charset=utf-8";

constexpr Part kParts[] = {
    {"/", "text/html; charset=utf-8", kMarkup},
    {"/style.css", "text/css; charset=utf-8", kStyle},
    {"/icon.svg", "image/svg+xml", kIcon},
    {"/main.js", kScript, kMain},
    {"/card.js", kScript, kCard},
    {"/plot.js", kScript, kPlot},
    {"/dom.js", kScript, kDom},
    {"/words.js", kScript, kWords},
};

}  // namespace

std::optional<HttpResponse> PagePart(std::string_view path) {
  for (const Part& part : kParts) {
    if (part.path == path)
      return HttpResponse{.type = part.type, .body = {part.bytes.begin(), part.bytes.end()}};
  }
  return std::nullopt;
}

}  // namespace levada::cli
