#pragma once

// Another path to `LandmarkChoice`.

#include <mensura/regress/landmarks.hpp>
