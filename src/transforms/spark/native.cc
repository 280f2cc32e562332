#include "transforms/spark/native.h"

#include "transforms/duckdb_result.h"

namespace levada::transforms::spark {

void RegisterNatives(duckdb::Connection* connection) {
  native::RegisterNumbers(connection);
  native::RegisterTexts(connection);
  native::RegisterPatterns(connection);
  native::RegisterJson(connection);
  native::RegisterTimes(connection);
}

std::string_view TrimControls(std::string_view text) {
  const auto is_blank = [](unsigned char c) { return c <= ' ' || c == 0x7F; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

namespace native {

void Register(duckdb::Connection* connection, std::string_view name, std::span<const TypeId> parameters,
              TypeId result, void (*run)(duckdb::CallInfo*, duckdb::Chunk*, duckdb::Vector*)) {
  duckdb::ScalarFunction* function = duckdb::Call().create_scalar_function();
  duckdb::Call().scalar_function_set_name(function, fmt::format("spark_{}", name).c_str());
  for (const TypeId parameter : parameters) {
    duckdb::LogicalType* type = duckdb::Call().create_logical_type(parameter);
    duckdb::Call().scalar_function_add_parameter(function, type);
    duckdb::Call().destroy_logical_type(&type);
  }
  duckdb::LogicalType* value =
      duckdb::Call().create_logical_type(result == TypeId::kList ? TypeId::kVarchar : result);
  duckdb::LogicalType* list = duckdb::Call().create_list_type(value);
  duckdb::Call().scalar_function_set_return_type(function, result == TypeId::kList ? list : value);
  duckdb::Call().destroy_logical_type(&list);
  duckdb::Call().destroy_logical_type(&value);
  duckdb::Call().scalar_function_set_function(function, run);
  LEVADA_CHECK(duckdb::Call().register_scalar_function(connection, function) == duckdb::State::kSuccess);
  duckdb::Call().destroy_scalar_function(&function);
}

void Slot::SetText(std::string_view text) const {
  duckdb::Call().vector_assign_string_element_len(vector, row, text.empty() ? "" : text.data(), text.size());
}

void Slot::SetTexts(std::span<const std::string_view> texts) const {
  const duckdb::ListEntry entry{duckdb::Call().list_vector_get_size(vector), texts.size()};
  std::memcpy(data + (row * sizeof entry), &entry, sizeof entry);
  duckdb::Call().list_vector_reserve(vector, entry.offset + entry.length);
  duckdb::Call().list_vector_set_size(vector, entry.offset + entry.length);
  Slot item{call, duckdb::Call().list_vector_get_child(vector), nullptr, entry.offset};
  for (const std::string_view text : texts) {
    item.SetText(text);
    ++item.row;
  }
}

void Slot::SetFault(const Error& error) const {
  duckdb::SetNull(vector, row);
  duckdb::Call().scalar_function_set_error(call,
                                           fmt::format("{}{}", duckdb::kOwnFault, error.message()).c_str());
}

}  // namespace native
}  // namespace levada::transforms::spark
