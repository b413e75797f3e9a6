#include <mensura/model/options.hpp>
#include <mensura/read/data_file.hpp>

#include "../read/open_file.hpp"

namespace mensura {

Data::Data(const DataFile& file) : file_(std::make_shared<const DataFile>(file)) {}

Data::Data(std::initializer_list<Record::value_type> record) { keep(Record(record)); }

void Data::keep(const Record& record) {
  DataFrame frame = DataFrame::from_records({&record, 1});
  frame.set_source("record");
  frame_ = std::make_shared<const DataFrame>(std::move(frame));
}

bool Data::is_one_row() const {
  return (frame_ && frame_->rows() == 1) || (floats_ && floats_->rows() == 1) ||
         (doubles_ && doubles_->rows() == 1);
}

detail::Source Data::source(const CsvOptions& roles, const Control& control) const {
  if (file_) return detail::Source(file_->source()).with_roles(roles);
  if (floats_ || doubles_)
    return detail::Source{.report = {"rows"}, .floats = floats_, .doubles = doubles_}.with_roles(
        roles);
  if (!frame_) {
    const DataFile file(detail::open_file(path_, roles, {.workers = detail::Workers(control)}));
    return detail::Source(file.source()).with_roles(roles);
  }
  detail::Source table = detail::Source{{frame_->source()}, *frame_}.with_roles(roles);
  table.lay_out_cells();
  return table;
}

void Supervision::keep_labels(const std::vector<std::string>& texts) { *this = Labels(texts); }

}  // namespace mensura
