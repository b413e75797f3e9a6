#pragma once

bool refuses_nan();
