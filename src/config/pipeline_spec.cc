#include "config/pipeline_spec.h"

#include <algorithm>
#include <utility>

#include "config/quantity.h"

namespace levada {
namespace {

using Shape = Setting::Shape;

constexpr std::size_t kLeastMemory = 1'000'000;
constexpr std::int64_t kMostCommitRows = 1'000'000'000'000;

bool HasKey(const Setting& map, std::string_view key) {
  return std::ranges::contains(map.children, key, &Setting::key);
}

/// Puts `member` last in `map`, in place of any that has its key.
void Put(std::vector<Setting>& map, Setting member) {
  std::erase_if(map, [&](const Setting& other) { return other.key == member.key; });
  map.push_back(std::move(member));
}

/// `source: URL` is short for `source: {url: URL}`.
Setting InLongForm(Setting endpoint) {
  if (endpoint.shape == Shape::kText) {
    endpoint.children = {{"url", std::exchange(endpoint.text, ""), endpoint.place}};
  }
  if (endpoint.shape != Shape::kList) endpoint.shape = Shape::kMap;
  return endpoint;
}

/// Flags come after the file, and beat it. Within a file or within one URL there is no such order to go by.
void AddOption(EndpointSpec& endpoint, Setting option, Problems& problems) {
  const auto earlier = std::ranges::find(endpoint.options, option.key, &Setting::key);
  if (earlier != endpoint.options.end() && earlier->place.name == option.place.name) {
    problems.Add(option.place, Fail(ErrorKind::kConfig, "'{}' is given twice", option.key));
  }
  Put(endpoint.options, std::move(option));
}

Result<Url> ParseUrl(const Setting& setting) {
  if (setting.shape == Shape::kText) return Url::Parse(setting.text);
  return Fail(ErrorKind::kConfig, "url must be one piece of text").Hint("put it in quotes");
}

/// `default_url` serves if the endpoint names none, unless it is empty.
std::optional<EndpointSpec> ReadEndpoint(const Setting& written, std::string_view default_url,
                                         Problems& problems) {
  Setting map = InLongForm(written);
  if (map.shape == Shape::kList) {
    problems.Add(map.place, Fail(ErrorKind::kConfig, "{} must be a URL or a map, not a list", map.key)
                                .Hint("a pipeline has one {}; a line of --- starts another", map.key));
    return std::nullopt;
  }
  if (!HasKey(map, "url")) {
    if (default_url.empty()) {
      problems.Add(map.place, Fail(ErrorKind::kConfig, "the pipeline has no {} URL", map.key)
                                  .Hint("write `{}: URL`, or `url: URL` indented under it", map.key));
      return std::nullopt;
    }
    map.children.push_back({"url", std::string(default_url), map.place});
  }

  EndpointSpec endpoint;
  for (Setting& member : map.children) {
    if (member.key != "url") {
      AddOption(endpoint, std::move(member), problems);
      continue;
    }
    Result<Url> url = ParseUrl(member);
    if (!url) {
      problems.Add(member.place, std::move(url).error());
      return std::nullopt;
    }
    for (auto& [key, value] : std::exchange(url->query, {})) {
      AddOption(endpoint, {std::move(key), std::move(value), member.place}, problems);
    }
    endpoint.url = *std::move(url);
    endpoint.place = member.place;
  }
  return endpoint;
}

}  // namespace

void PipelineSpec::Declare(OptionSet& options, Problems& problems) {
  const auto into = [&problems](std::optional<EndpointSpec>* endpoint, std::string_view default_url) {
    return [&problems, endpoint, default_url](const Setting& written) -> Result<void> {
      *endpoint = ReadEndpoint(written, default_url, problems);
      return {};
    };
  };
  const auto parse_memory = [this](std::string_view text) -> Result<void> {
    memory.bytes = LEVADA_TRY(ParseBytes(text));
    if (memory.bytes >= kLeastMemory) return {};
    return Fail(ErrorKind::kConfig, "'{}' is below the least, {}", text, FormatBytes(kLeastMemory));
  };
  const auto store_transforms = [this](const Setting& written) -> Result<void> {
    if (written.shape == Shape::kMap || !written.text.empty()) {
      return Fail(ErrorKind::kConfig, "takes a list")
          .Hint("write it in the pipeline's file, each after a dash, as in `- filter: amount > 0`");
    }
    transforms = written.children;
    return {};
  };
  const auto parse_interval = [this](std::string_view text) -> Result<void> {
    commit_interval = LEVADA_TRY(ParseDuration(text));
    return {};
  };
  const auto parse_dead_letters = [this](std::string_view text) -> Result<void> {
    const Result<Url> url = Url::Parse(text);
    if (!url || url->scheme != "file" || !url->hosts.empty() || url->path.empty() || !url->query.empty()) {
      return Fail(ErrorKind::kConfig, "takes a local folder, written as file:PATH");
    }
    dead_letters = url->path;
    return {};
  };

  options.Add("name", &name, "What the pipeline and its position are known by. Default: its two endpoints.");
  options.AddNested("source", "ENDPOINT", "", into(&source, ""),
                    "Where changes come from: a URL, or a map of `url` and options.");
  options.AddNested("transforms", "LIST", "", store_transforms,
                    "What is done to the rows on their way, in order.");
  options.AddNested("sink", "ENDPOINT", "-", into(&sink, "-"), "Where changes go, written as `source` is.");
  options.AddParsed("memory", "SIZE", FormatBytes(memory.bytes), parse_memory,
                    "The budget for changes that are on their way.");
  options.AddParsed("commit_interval", "DURATION", "", parse_interval,
                    "How often the position is saved. Default: what suits the sink.");
  options.AddInteger("commit_rows", &commit_rows, 1, kMostCommitRows,
                     "Save the position after this many rows, without waiting for the interval.");
  schema_changes.Declare(options);
  options.AddParsed("dead_letters", "file:PATH", "", parse_dead_letters,
                    "The folder for log lines that are rejected. Default: the state directory.");
  options.Add("dead_letters_limit", &dead_letters_limit,
              "The pipeline stops rather than let its dead letters grow past this.");
}

void Override(Setting& document, std::string_view path, std::string text, Place place) {
  const std::size_t dot = path.find('.');
  const std::string head(path.substr(0, dot));
  const bool is_endpoint = head == "source" || head == "sink";
  if (!is_endpoint) {
    Put(document.children, {std::string(path), std::move(text), std::move(place)});
    return;
  }
  if (!HasKey(document, head)) document.children.push_back({head, "", place, Shape::kMap});
  Setting& endpoint = *std::ranges::find(document.children, head, &Setting::key);
  endpoint = InLongForm(std::move(endpoint));
  const std::string_view key = dot == std::string_view::npos ? "url" : path.substr(dot + 1);
  Put(endpoint.children, {std::string(key), std::move(text), std::move(place)});
}

PipelineSpec ReadPipelineSpec(const Setting& document, Problems& problems) {
  PipelineSpec spec{.place = document.place};
  if (document.shape != Shape::kMap) {
    problems.Add(document.place,
                 Fail(ErrorKind::kConfig, "a pipeline is a map with keys such as source and sink")
                     .Hint("start with a line such as `source: mysql://user@host/db`"));
    return spec;
  }
  std::vector<Setting> members = document.children;
  for (const char* endpoint : {"source", "sink"}) {
    if (!HasKey(document, endpoint)) members.push_back({endpoint, "", document.place, Shape::kNothing});
  }
  OptionSet options;
  spec.Declare(options, problems);
  options.Apply(members, problems);
  return spec;
}

}  // namespace levada
