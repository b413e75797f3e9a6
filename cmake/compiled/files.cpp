#include <mensura/io/csv.hpp>
#include <mensura/io/open_file.hpp>

namespace mensura::detail {

MENSURA_INSTANTIATE(table_numbers);
MENSURA_INSTANTIATE(table_nonzeros);
template decltype(write_safely<>) write_safely<>;
template decltype(table_frame<>) table_frame<>;
template decltype(open_csv<>) open_csv<>;
template decltype(open_table<>) open_table<>;
template decltype(open_file<>) open_file<>;

}  // namespace mensura::detail

namespace mensura {

MENSURA_INSTANTIATE(read_csv);

}  // namespace mensura
