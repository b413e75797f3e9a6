#include <mensura/match/matcher-inl.hpp>
#include <mensura/table/encoder-inl.hpp>

namespace mensura {

template Matrix<float> TableEncoder::encode(const DataFrame&, const Control&) const;
template Matrix<double> TableEncoder::encode(const DataFrame&, const Control&) const;
template Matrix<float> TableEncoder::encode(const Record&) const;
template Matrix<double> TableEncoder::encode(const Record&) const;
template void TableEncoder::hold_out_means(const DataFrame&, const detail::MeanFolds&,
                                           Matrix<float>&, const Control&) const;
template void TableEncoder::hold_out_means(const DataFrame&, const detail::MeanFolds&,
                                           Matrix<double>&, const Control&) const;
template AnyMetric<float> Matcher::metric() const;
template AnyMetric<double> Matcher::metric() const;
template FileRows<float> Matcher::encode(const DataFrame&, const Control&) const;
template FileRows<double> Matcher::encode(const DataFrame&, const Control&) const;

}  // namespace mensura
