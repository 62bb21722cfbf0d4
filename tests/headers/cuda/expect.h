#pragma once
#include <atomic>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>

inline std::atomic<int>& checks() { static std::atomic<int> count; return count; }
inline std::atomic<int>& failures() { static std::atomic<int> count; return count; }

inline void expect_equal(long long got, long long wanted, const char* what, int line) {
  ++checks();
  if (got != wanted && failures()++ < 20) {
    std::printf("line %d: %s is %lld, not %lld\n", line, what, got, wanted);
  }
}
#define EXPECT_EQ(got, wanted) expect_equal((got), (wanted), #got, __LINE__)

template <class Action>
bool throws_cuda_error(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return std::string(error.what()).rfind("CUDA error: ", 0) == 0;
  }
  return false;
}
#define EXPECT_THROWS(call) EXPECT_EQ(throws_cuda_error([&] { call; }), true)

template <class Error = std::runtime_error, class Action>
bool throws_with(Action action, std::initializer_list<const char*> phrases) {
  try {
    action();
  } catch (const Error& error) {
    for (const char* phrase : phrases) {
      if (!std::strstr(error.what(), phrase)) return std::puts(error.what()), false;
    }
    return true;
  }
  return false;
}

inline int report() {
  std::printf("%d checks, %d failures\n", checks().load(), failures().load());
  return failures() != 0 || checks() == 0;
}
