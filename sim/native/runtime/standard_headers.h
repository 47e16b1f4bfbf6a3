// The kit's build compiles these once, ahead of the runtime's files, which would otherwise spend most of their time on them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>
