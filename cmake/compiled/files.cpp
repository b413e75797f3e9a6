#include <mensura/read/data_file-inl.hpp>
#include <mensura/read/input_file-inl.hpp>
#include <mensura/read/supervision_files-inl.hpp>
#include <mensura/store/file-inl.hpp>
#include <mensura/system/limits-inl.hpp>
#include <mensura/system/parallel-inl.hpp>
#include <mensura/table/value-inl.hpp>

namespace mensura {

MENSURA_INSTANTIATE(read_csv);
MENSURA_INSTANTIATE(read_matrix);
template FileRows<float> DataFile::rows(std::optional<Index>) const;
template FileRows<double> DataFile::rows(std::optional<Index>) const;
template Matrix<float> DataFile::numbers(std::span<const std::string>) const;
template Matrix<double> DataFile::numbers(std::span<const std::string>) const;

}  // namespace mensura
