#include "connectors/kafka/routing.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "connectors/kafka/row_fields.h"
#include "connectors/kafka/topic_name.h"
#include "model/key_names.h"
#include "model/records.h"

namespace levada::kafka {
namespace {

using Record = Messages::Message;

/// Null unless the entry changes rows one by one.
const RowRun* SingleRows(const Entry& entry) {
  const auto* run = std::get_if<RowRun>(&entry);
  const bool is_cascade = run != nullptr && (run->op == Op::kCascadeDelete || run->op == Op::kCascadeUpdate ||
                                             run->op == Op::kCascadeSetNull);
  return is_cascade ? nullptr : run;
}

/// Whether the template has a field for a name that is empty.
bool LacksNameFor(const NameTemplate& topic, const TableName& table) {
  return topic.MentionedParts({table.database.empty() ? "?" : "", table.table.empty() ? "?" : ""}) !=
         TableName();
}

}  // namespace

/// Sorts the records of one batch. Within it, kBadData is the fault of one record.
class Router::Sorter {
 public:
  Sorter(Router& router, ChangeBatch& batch, Shipment& shipment)
      : router_(router),
        settings_(router.settings_),
        batch_(batch),
        cargo_(shipment.cargo),
        legs_(shipment.legs),
        tables_(batch.tables.size()) {
    legs_.emplace_back();
  }

  Result<void> Sort(std::uint32_t index) {
    const Record& record = cargo_.records.messages[index];
    const RowRun* run = SingleRows(cargo_.entries[record.entry]);
    if (run == nullptr) return SortRowless(index);

    std::optional<Table>& table = tables_[run->table];
    const TableRows& rows = batch_.tables[run->table];
    if (!table) table.emplace(rows, LEVADA_TRY(RowFields::Bind(settings_, rows, *run)));
    Result<void> sorted = run->origin.is_record ? SortBare(index, *table) : SortChange(index, *table);
    if (sorted || sorted.error().kind() != ErrorKind::kBadData) return sorted;
    if (!run->origin.is_record) return std::move(sorted).error().While("{}", cargo_.Describe(record));
    batch_.rejects.push_back(records::RejectOf(rows, *run, record.image, sorted.error().message()));
    return {};
  }

 private:
  struct Table {
    Table(const TableRows& rows, RowFields bound) : schema(rows.schema), fields(std::move(bound)) {}

    SchemaPtr schema;
    RowFields fields;
    std::unordered_map<std::string, const Topic*> topics;  ///< By what the template makes.
    const Topic* only_topic = nullptr;                     ///< Known only if the template has no columns.
    const Topic* last_topic = nullptr;
  };

  Result<void> SortChange(std::uint32_t index, Table& table) {
    Record& record = cargo_.records.messages[index];
    LEVADA_TRY(table.fields.Fill(cargo_, index));
    LEVADA_TRY(cargo_.CheckSize(record, settings_.most_record_bytes));
    const Topic& topic = *LEVADA_TRY(TopicOfRow(record, table));
    if (std::exchange(table.last_topic, &topic) != &topic && !cargo_.records.keys_name_tables && record.key)
      LEVADA_TRY(router_.CheckKeysApart(topic, *table.schema));
    std::optional<std::int32_t> partition = LEVADA_TRY(PartitionOfRow(record, table, topic));
    // Rows without a key keep their order by staying together.
    if (!partition) partition = topic.PartitionOf(table.fields.table_text());
    LanesOf(topic).by_partition[*partition].push_back(index);
    return {};
  }

  Result<void> SortBare(std::uint32_t index, Table& table) {
    Record& record = cargo_.records.messages[index];
    LEVADA_TRY(table.fields.Fill(cargo_, index));
    const Topic& topic = *LEVADA_TRY(TopicOfRow(record, table));
    const std::size_t size = cargo_.SizeOf(record);
    if (size > settings_.most_record_bytes) {
      return Fail(ErrorKind::kBadData, "too large for Kafka: it takes {} bytes, and message.max.bytes is {}",
                  size, settings_.most_record_bytes);
    }
    if (size > topic.sure_request_bytes()) {
      return Fail(ErrorKind::kBadData,
                  "too large for Kafka: it takes {} bytes, and max.message.bytes of the topic {} is {}", size,
                  topic.name, *topic.max_message_bytes);
    }
    const std::optional<std::int32_t> partition = LEVADA_TRY(PartitionOfRow(record, table, topic));
    Shipment::Lanes& lanes = LanesOf(topic);
    (partition ? lanes.by_partition[*partition] : lanes.anywhere).push_back(index);
    if (!partition) lanes.anywhere_bytes += size;
    return {};
  }

  Result<void> SortRowless(std::uint32_t index) {
    const Record& record = cargo_.records.messages[index];
    const TableName& table = cargo_.TableOf(record);
    RowFields::FillRowless(settings_, cargo_, index);
    LEVADA_TRY(cargo_.CheckSize(record, settings_.most_record_bytes));
    const Topic* topic = nullptr;
    if (record.topic) {
      topic = LEVADA_TRY(TopicOfFormat(record));
    } else if (table.table.empty() && LacksNameFor(settings_.topic, table)) {
      return {};  // Such as the start of a transaction, which belongs in no one table's topic.
    } else if (!settings_.topic.has_columns()) {
      topic = LEVADA_TRY(router_.TopicFor(table, settings_.topic.NameOf(table)));
    }
    if (topic != nullptr && record.partition) {
      LanesOf(*topic).by_partition[LEVADA_TRY(topic->Checked(*record.partition))].push_back(index);
    } else {
      legs_.back().broadcast = {index, topic};
      legs_.emplace_back();
    }
    return {};
  }

  Result<const Topic*> TopicOfRow(const Record& record, Table& table) {
    if (record.topic) return TopicOfFormat(record);
    if (table.only_topic != nullptr) return table.only_topic;
    LEVADA_TRY(table.fields.NameTopic(record.image, name_));
    const Topic*& topic = table.topics[name_];
    if (topic != nullptr) return topic;

    const bool by_columns = settings_.topic.has_columns();
    if (table.fields.of_records()) {
      const std::string fitted = FitTopicName(name_);
      if (!IsTopicName(fitted)) return Fail(ErrorKind::kBadData, "its columns give no name for a topic");
      topic = LEVADA_TRY(router_.topics_.FindOrCreate(fitted, settings_.topic_shape));
    } else {
      topic = LEVADA_TRY(router_.TopicFor(table.fields.table(), name_));
      if (by_columns) legs_.back().named_by_rows.emplace_back(table.fields.table(), topic);
    }
    if (!by_columns) table.only_topic = topic;
    return topic;
  }

  Result<const Topic*> TopicOfFormat(const Record& record) {
    name_ = cargo_.records[*record.topic];
    const Topic*& topic = topics_of_format_[name_];
    if (topic != nullptr) return topic;
    if (!IsTopicName(name_)) {
      return NotATopicName(name_).While("routing {}", cargo_.Describe(record));
    }
    topic = LEVADA_TRY(router_.topics_.FindOrCreate(name_, settings_.topic_shape));
    return topic;
  }

  /// Nothing for a row that neither names a partition nor has a key.
  Result<std::optional<std::int32_t>> PartitionOfRow(const Record& record, const Table& table,
                                                     const Topic& topic) const {
    if (record.partition) return LEVADA_TRY(topic.Checked(*record.partition));
    if (const std::optional<std::int64_t> own = LEVADA_TRY(table.fields.PartitionOf(record.image))) {
      Result<std::int32_t> checked = topic.Checked(*own);
      if (!checked) return std::move(checked).error().As(ErrorKind::kBadData);
      return *checked;
    }
    if (settings_.partition) return LEVADA_TRY(topic.Checked(*settings_.partition));
    return record.key.transform([&](Messages::Slice key) { return topic.PartitionOf(cargo_.records[key]); });
  }

  Shipment::Lanes& LanesOf(const Topic& topic) {
    return legs_.back().lanes.try_emplace(&topic, topic.partitions).first->second;
  }

  Router& router_;
  const SinkSettings& settings_;
  ChangeBatch& batch_;
  Cargo& cargo_;
  std::vector<Shipment::Leg>& legs_;
  std::vector<std::optional<Table>> tables_;
  std::unordered_map<std::string, const Topic*> topics_of_format_;
  std::string name_;
};

Result<Shipment> Router::Route(ChangeBatch& batch, Messages records) {
  Shipment shipment{.cargo = {.records = std::move(records), .entries = std::move(batch.entries)}};
  for (const TableRows& rows : batch.tables) shipment.cargo.schemas.push_back(rows.schema);
  Sorter sorter(*this, batch, shipment);
  for (std::uint32_t i = 0; i < shipment.cargo.records.messages.size(); ++i) LEVADA_TRY(sorter.Sort(i));
  return shipment;
}

Result<const Topic*> Router::TopicFor(const TableName& table, const std::string& name) {
  const std::string fitted = FitTopicName(name);
  if (!IsTopicName(fitted))
    return Fail(ErrorKind::kConfig, "a row of {} gives '{}', which cannot name a topic", table, name);
  {
    const std::scoped_lock lock(mutex_);
    const TableName& first = first_users_.try_emplace(fitted, table).first->second;
    if (settings_.topic.MentionedParts(first) != settings_.topic.MentionedParts(table)) {
      return Fail(ErrorKind::kConfig, "{} and {} would share the topic {}", first, table, fitted)
          .Hint("put a dot between the fields of the topic's template");
    }
  }
  return topics_.FindOrCreate(fitted, settings_.topic_shape);
}

/// Tables of one name are taken for shards, and a `key` of the user's for one that tells their rows apart.
Result<void> Router::CheckKeysApart(const Topic& topic, const TableSchema& table) {
  if (!topic.cleanup_policy.contains("compact") || !settings_.messages.key.empty()) return {};
  const std::scoped_lock lock(mutex_);
  const TableName& first = first_keyed_.try_emplace({topic.name, KeyNames(table)}, table.name).first->second;
  if (first.table == table.name.table) return {};
  return Fail(ErrorKind::kConfig,
              "rows of {} and {} may have the same key, so the compacted topic {} would keep only one", first,
              table.name, topic.name)
      .Hint("put {{table}} in the topic; or, if no key is in both, name its columns with `key`");
}

}  // namespace levada::kafka
