#pragma once

// Every template of the library that the toolkit has compiled.

#include "../instances/store.hpp"
#include "auto.hpp"
