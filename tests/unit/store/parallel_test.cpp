#include "store/parallel.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>

namespace parallax::test {
namespace {

TEST(Parallel, AnInnerLoopRunsWholeAlthoughTheOuterOneFails) {
  using namespace std::chrono_literals;
  std::atomic<bool> began = false;
  std::atomic<int> done = 0;
  const auto task = [&](std::size_t index) {
    if (index == 0) {
      for (int nap = 0; nap < 200 && !began; ++nap) std::this_thread::sleep_for(1ms);
      throw std::runtime_error("failed");
    }
    began = true;
    std::this_thread::sleep_for(20ms);
    parallel_for(100, [&](std::size_t /*inner*/) { ++done; });
  };
  EXPECT_THROW(parallel_for(2, task), std::runtime_error);
  EXPECT_EQ(done.load(), began ? 100 : 0);
}

}  // namespace
}  // namespace parallax::test
