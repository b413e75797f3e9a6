#pragma once

// Another path to `sample_pairs`, `sample_triplets` and `all_pairs`.

#include <mensura/prepare/samplers.hpp>
