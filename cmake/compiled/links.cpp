#include <mensura/model/links-inl.hpp>
