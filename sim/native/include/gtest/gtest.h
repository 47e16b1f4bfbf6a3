// GoogleTest's own header, and then our listener.
#pragma once
#pragma GCC system_header

#include_next <gtest/gtest.h>

#ifdef __STREAMSIM__
#include "../streamsim/gtest.h"
#endif
