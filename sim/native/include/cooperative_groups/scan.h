#pragma once
#include "../streamsim/group_reduce.h"
