#pragma once
/// Data-parallel primitives. The first argument says where one runs: `Threads`, or with
/// primitives.cuh a `Gpu`. See docs/primitives.md.
#include "whorl/primitives/compact.hpp"
#include "whorl/primitives/dot.hpp"
#include "whorl/primitives/map.hpp"
#include "whorl/primitives/merge_sort.hpp"
#include "whorl/primitives/reduce.hpp"
#include "whorl/primitives/scan.hpp"
#include "whorl/primitives/sort.hpp"
#include "whorl/primitives/split.hpp"
