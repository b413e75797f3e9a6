#include <mensura/table/arrow.hpp>

#include "support/helpers.hpp"
#include "table/arrow_abi.hpp"

namespace mensura::test {
namespace {

/// An array that borrows its buffers, laid out by hand as the specification says.
struct Field {
  std::vector<const void*> buffers;
  std::vector<ArrowSchema*> types{};
  std::vector<ArrowArray*> arrays{};
  ArrowSchema type{};
  ArrowArray array{};

  Field(const char* name, const char* format, std::int64_t length, std::vector<const void*> data,
        std::initializer_list<Field*> children = {})
      : buffers(std::move(data)) {
    for (Field* const child : children) {
      types.push_back(&child->type);
      arrays.push_back(&child->array);
    }
    type = {format, name, nullptr, 0, std::ssize(types), types.data(), nullptr, nullptr, nullptr};
    array = {length,
             -1,
             0,
             std::ssize(buffers),
             std::ssize(arrays),
             buffers.data(),
             arrays.data(),
             nullptr,
             nullptr,
             nullptr};
  }
};

std::vector<std::string> texts_of(const DataFrame& table, const std::string& column) {
  std::vector<std::string> texts;
  for (Index row = 0; row < table.rows(); ++row) texts.push_back(table.column(column)[row].text());
  return texts;
}

}  // namespace

TEST_CASE("An Arrow batch keeps its types, its nulls and its offsets") {
  using Texts = std::vector<std::string>;
  const std::uint8_t second_is_null = 0b101;
  const std::array<double, 3> doubles{1.5, 0, -2};
  const std::array<std::int64_t, 3> wholes{7, (std::int64_t{1} << 60) + 1, -3};
  const std::array<std::int64_t, 3> seconds{0, 86'400 + 3600, -1};
  const std::array<std::int64_t, 6> cents{1050, 0, -5, -1, 0, 0};
  const std::array<std::int32_t, 3> ends{0, 3, 7};
  const std::array<std::int8_t, 3> codes{1, 0, 1};
  Field size("size", "g", 3, {&second_is_null, doubles.data()});
  Field count("count", "l", 3, {nullptr, wholes.data()});
  Field at("at", "tss:Asia/Tokyo", 3, {nullptr, seconds.data()});
  Field wait("wait", "tDs", 3, {nullptr, seconds.data()});
  Field price("price", "d:9,2", 3, {nullptr, cents.data()});
  Field names("", "u", 2, {nullptr, ends.data(), "1.11.10"});
  Field version("version", "c", 3, {nullptr, codes.data()});
  version.type.dictionary = &names.type;
  version.array.dictionary = &names.array;
  Field order("order", "+s", 3, {nullptr}, {&price});
  Field batch("", "+s", 3, {nullptr}, {&size, &count, &at, &wait, &order, &version});

  const DataFrame table = from_arrow(batch.type, batch.array);
  CHECK(texts_of(table, "size") == Texts{"1.5", "", "-2"});
  CHECK(texts_of(table, "count") == Texts{"7", "1152921504606846977", "-3"});
  CHECK(texts_of(table, "at") == Texts{"1970-01-01 00:00:00+00:00", "1970-01-02 01:00:00+00:00",
                                       "1969-12-31 23:59:59+00:00"});
  CHECK(texts_of(table, "wait") == Texts{"PT0S", "PT90000S", "-PT1S"});
  CHECK(texts_of(table, "order.price") == Texts{"10.50", "-0.05", "0.00"});
  CHECK(texts_of(table, "version") == Texts{"1.10", "1.1", "1.10"});
  CHECK(table.column("version").is_nominal);

  batch.array.offset = 1;
  batch.array.length = 2;
  CHECK(texts_of(from_arrow(batch.type, batch.array), "size") == Texts{"", "-2"});
  size.type.format = "+m";
  CHECK_ERROR(DataError, from_arrow(batch.type, batch.array), "\"size\"", "+m");
  CHECK_ERROR(DataError, from_arrow(count.type, count.array), "no table");
}

}  // namespace mensura::test
