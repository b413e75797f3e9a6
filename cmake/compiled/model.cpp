#include <mensura/model/answers-inl.hpp>
#include <mensura/model/known_rows-inl.hpp>
#include <mensura/model/refine-inl.hpp>
#include <mensura/model/retrieval-inl.hpp>
#include <mensura/model/storage-inl.hpp>

namespace mensura {

template Model::Model(const AnyMetric<float>&, const Metadata&);
template Model::Model(const AnyMetric<double>&, const Metadata&);
template AnyMetric<float> Model::metric() const;
template AnyMetric<double> Model::metric() const;

}  // namespace mensura
