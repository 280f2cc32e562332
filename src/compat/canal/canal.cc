#include "compat/canal/canal.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "base/strings.h"
#include "compat/canal/instance.h"
#include "compat/canal/layers.h"

namespace levada::compat::canal {
namespace {

namespace fs = std::filesystem;

constexpr int kMostDestinations = 1024;
constexpr const char* kServerFile = "canal.properties";
constexpr const char* kInstanceFile = "instance.properties";

/// Keys that tune or serve parts of Canal that levada does not have.
bool IsNeedless(const std::string& key, bool to_kafka) {
  static const RE2 kAlways(
      R"((rocketmq|rabbitmq|pulsarmq)\..*|kafka\.kerberos\.(krb5|jaas)\.file|canal\.()"
      R"(id|register\.ip|metrics\.pull\.port|socketChannel|conf\.dir|auto\.scan\.interval|\w+\.flush\.period|)"
      R"(admin\.(port|user|passwd|register\..*)|aliyun\..*|manager\.jdbc\..*|)"
      R"(mq\.(canalBatchSize|canalGetTimeout|\w+\.thread\.size|parallelThreadSize|transaction|producerGroup|)"
      R"(accessChannel|namespace|enableMessageTrace|customizedTraceTopic|username|password|vhost|aliyunuid|)"
      R"(exchange|timeout|kafka\.kerberos\.(krb5|jaas).*)|)"
      R"(instance\.((tsdb|network|parser|binlog)\..*|[^.]+\.(lazy|manager\.address)|destination|)"
      R"(memory\.(buffer\.size|rawEntry)|transaction\.size|fallbackIntervalInSeconds|filter\.druid\.ddl|)"
      R"(detecting\.(enable|sql|interval\.time|retry\.threshold)|connectionCharset|defaultDatabaseName|)"
      R"(pwdPublicKey|rds\.(accesskey|secretkey)|master\.(tlsVersions|\w+KeyStore(Type|Password))|)"
      R"(standby\.(journal\.name|position|timestamp|gtid|sslMode|tlsVersions|\w+KeyStore\w+))))");
  static const RE2 kOfKafka(R"(kafka\..*|canal\.mq\..*)");
  static const RE2 kOfTcp(
      R"(canal\.(ip|port|user|passwd|withoutNetty|instance\.(memory\.(batch\.mode|buffer\.memunit)|get\.ddl\.isolation)))");
  return RE2::FullMatch(key, kAlways) || RE2::FullMatch(key, to_kafka ? kOfTcp : kOfKafka);
}

bool IsOfServer(const std::string& key) {
  static const RE2 kKeys(R"(canal\.(serverMode|destinations(\.expr)?|auto\.scan|zkServers|admin\.manager))");
  return RE2::FullMatch(key, kKeys);
}

/// Gives the producer's keys of 1.1.4 and before their later names. Where both are there, the old one wins.
void RenameOldKafkaKeys(Setting& map) {
  constexpr std::string_view kPassedOn = "canal.mq.properties.";
  static const std::map<std::string, std::string> kRenamed{
      {"canal.mq.servers", "kafka.bootstrap.servers"},
      {"canal.mq.acks", "kafka.acks"},
      {"canal.mq.compressionType", "kafka.compression.type"},
      {"canal.mq.retries", "kafka.retries"},
      {"canal.mq.batchSize", "kafka.batch.size"},
      {"canal.mq.lingerMs", "kafka.linger.ms"},
      {"canal.mq.maxRequestSize", "kafka.max.request.size"},
      {"canal.mq.bufferMemory", "kafka.buffer.memory"},
      {"canal.mq.kafka.kerberos.enable", "kafka.kerberos.enable"},
  };
  // The keys are sorted, so the old ones come first, and a Section takes the first of a name.
  for (Setting& setting : map.children) {
    if (const auto renamed = kRenamed.find(setting.key); renamed != kRenamed.end())
      setting.key = renamed->second;
    if (setting.key.starts_with(kPassedOn)) setting.key.replace(0, kPassedOn.size(), "kafka.");
  }
}

std::set<std::string> ListedDestinations(Section& server, Findings& findings) {
  const Setting* list = server.Take("canal.destinations");
  const Setting* range = server.Take("canal.destinations.expr");
  std::set<std::string> names;
  std::string prefix;
  if (int first = 0, last = 0; range == nullptr) {
    for (const std::string_view name : SplitList(list != nullptr ? std::string_view(list->text) : "", ','))
      names.emplace(name);
  } else if (RE2::FullMatch(range->text, R"(([^{]*)\{(\d{1,9})-(\d{1,9})\})", &prefix, &first, &last) &&
             last - first < kMostDestinations) {
    for (int number = first; number <= last; ++number) names.insert(prefix + std::to_string(number));
  } else {
    findings.Refuse(*range,
                    fmt::format("must be like name{{1-4}}, with at most {} names", kMostDestinations));
  }
  return names;
}

void AddScannedDestinations(const fs::path& folder, std::set<std::string>& names) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!EqualsIgnoringCase(name, "spring") && fs::exists(entry.path() / kInstanceFile, ignored))
      names.insert(name);
  }
}

/// A key such as canal.instance.global.mode, or the destination's own in its place.
const Setting* TakeOwnOrGlobal(const Instance& instance, std::string_view suffix) {
  const Setting* global = instance.keys.Take(fmt::format("canal.instance.global.{}", suffix));
  const Setting* own = instance.keys.Take(fmt::format("canal.instance.{}.{}", instance.name, suffix));
  return own != nullptr ? own : global;
}

/// Whether Canal kept its cursors in meta.dat, and not just in memory.
bool KeptCursors(const Instance& instance) {
  if (const Setting* mode = TakeOwnOrGlobal(instance, "mode");
      mode != nullptr && !EqualsIgnoringCase(mode->text, "spring"))
    instance.findings.Refuse(*mode, "levada reads its configuration only from files");
  const Setting* xml = TakeOwnOrGlobal(instance, "spring.xml");
  if (xml == nullptr || xml->text.ends_with("/file-instance.xml")) return true;
  if (xml->text.ends_with("/default-instance.xml")) {
    instance.findings.Refuse(
        *xml, "it keeps the cursors in ZooKeeper, which levada does not read",
        "use file-instance.xml, and give the cursor as canal.instance.master.journal.name and .position");
  } else if (!xml->text.ends_with("/memory-instance.xml")) {
    instance.findings.Refuse(*xml, "levada stands in only for file-instance.xml and memory-instance.xml");
  }
  return false;
}

/// Canal runs in the folder `bin`, so that ../conf is the folder of its configuration, whatever that is now
/// called.
fs::path DataFolder(Section& keys, const fs::path& folder) {
  const Setting* said = keys.Take("canal.file.data.dir");
  fs::path path = fs::path(said != nullptr ? said->text : "../conf").lexically_normal();
  if (path.is_absolute()) return path;
  const fs::path inside = path.lexically_relative("../conf");
  return (!inside.empty() && *inside.begin() != ".." ? folder / inside : folder / "../bin" / path)
      .lexically_normal();
}

void ReadSavedClients(Instance& instance, const fs::path& folder) {
  instance.meta_file = {DataFolder(instance.keys, folder) / instance.name / "meta.dat"};
  std::error_code error;
  if (!KeptCursors(instance) || (!fs::exists(instance.meta_file.name, error) && !error)) return;
  if (auto clients = ReadMetaFile(instance.meta_file.name, instance.by_gtid)) {
    instance.clients = *std::move(clients);
  } else {
    instance.findings.problems.Add(instance.meta_file, std::move(clients).error());
  }
}

/// Options that keep a table whose changes nobody is sent from stopping the source. They leave out what a
/// flag may make untrue.
std::vector<Setting> SinkFiltersForSource(const Setting& sink, bool to_kafka, const Invocation& invocation) {
  const auto is_set = [&](std::string_view prefix) {
    return std::ranges::any_of(invocation.set_paths,
                               [&](const auto& path) { return path.starts_with(prefix); });
  };
  if (is_set("transforms") || is_set("sink.url") || invocation.set_paths.contains("sink")) return {};
  if (!to_kafka) return {{"follow_subscriptions", "true", sink.place}};
  std::vector<Setting> options{{"sent_regex", ".*", sink.place}};
  for (const Setting& option : sink.children) {
    if (is_set("sink." + option.key)) continue;
    if (option.key == "include_regex") options.front().text = option.text;
    if (option.key == "exclude_regex") options.push_back({"unsent_regex", option.text, sink.place});
  }
  return options;
}

struct Server {
  fs::path folder;
  Layers layers;
  bool to_kafka = false;
  std::set<std::string> destinations;
};

Setting TranslateDestination(const Server& server, const std::string& name, const Invocation& invocation,
                             Findings& findings) {
  Setting map =
      server.layers.For(name, server.folder / name / kInstanceFile).Resolve([&](const std::string& key) {
        std::string owner;
        const bool is_of_another =
            RE2::FullMatch(key, R"(canal\.instance\.(.+)\.(?:mode|spring\.xml))", &owner) && owner != name &&
            server.destinations.contains(owner);
        if (!IsNeedless(key, server.to_kafka)) return !IsOfServer(key) && !is_of_another;
        if (key != "canal.instance.destination") findings.needless.insert(key);
        return false;
      });
  if (!findings.problems.empty()) return {};
  RenameOldKafkaKeys(map);
  Section keys(map, "Canal's configuration", findings);
  Instance instance{name, keys, invocation, findings, keys.TakeFlag("canal.instance.gtidon", false)};
  ReadSavedClients(instance, server.folder);
  Setting source = TranslateSource(instance);
  Setting sink = server.to_kafka ? TranslateKafkaSink(instance) : TranslateTcpSink(instance);
  source.children.append_range(SinkFiltersForSource(sink, server.to_kafka, invocation));
  Setting pipeline =
      MakeMap("", map.place, {{"name", "canal-" + name, map.place}, std::move(source), std::move(sink)});
  keys.Finish("take it out if Canal has no use for it either");
  return pipeline;
}

Result<void> CheckFolder(const fs::path& folder) {
  std::error_code unreadable;  // Reading the file reports that.
  if (fs::exists(folder / kServerFile, unreadable) || unreadable) return {};
  return Fail(ErrorKind::kConfig, "it is not a folder that holds {}", kServerFile)
      .Hint("name Canal's conf folder, as in `levada canal /opt/canal/conf`");
}

Server ReadServer(const fs::path& folder, Findings& findings) {
  Server server{folder, Layers(folder / kServerFile, findings)};
  const Setting map = server.layers.Resolve(IsOfServer);
  Section keys(map, kServerFile, findings);
  keys.Refuse("canal.zkServers", "levada does not join a ZooKeeper cluster",
              "take it out, and give the clients this server's address");
  keys.Refuse("canal.admin.manager", "levada does not fetch its configuration from canal-admin");
  server.to_kafka = keys.TakeChoice("canal.serverMode", {"tcp", "kafka"}) == "kafka";
  server.destinations = ListedDestinations(keys, findings);
  if (keys.TakeFlag("canal.auto.scan", false)) AddScannedDestinations(folder, server.destinations);
  for (const std::string& name : server.destinations) {
    if (name.find_first_of("/?%@") != std::string::npos)
      findings.problems.Add(
          map.place, Fail(ErrorKind::kConfig, "the destination '{}' has one of /?%@ in its name", name));
  }
  return server;
}

}  // namespace

Translation Translate(const std::string& path, const Invocation& invocation, Problems& problems) {
  if (const Result<void> found = CheckFolder(path); !found) {
    problems.Add({path}, found.error());
    return {};
  }
  Findings findings{problems};
  const Server server = ReadServer(path, findings);
  Translation translation;
  for (const std::string& name : server.destinations) {
    if (!problems.empty()) return {};  // The next would repeat those of canal.properties.
    translation.pipelines.push_back(TranslateDestination(server, name, invocation, findings));
  }
  if (!findings.needless.empty()) {
    findings.notes.push_back(
        fmt::format("ignoring what levada has no need of: {}", fmt::join(findings.needless, ", ")));
  }
  for (std::string& note : findings.notes) {
    if (!std::ranges::contains(translation.notes, note)) translation.notes.push_back(std::move(note));
  }
  return translation;
}

}  // namespace levada::compat::canal
