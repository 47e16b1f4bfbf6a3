// Makes a finding fail the GoogleTest test that caused it. The kit's <gtest/gtest.h> includes this,
// so only a project that names GoogleTest's header in another way must do so, after that header.
#pragma once
#pragma GCC system_header

#include "../streamsim.h"

namespace streamsim {

class FindingsListener : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &test) { drain(test.file(), test.line(), " in what ran before this test"); }
  void OnTestEnd(const testing::TestInfo &test) { drain(test.file(), test.line(), ""); }
  void OnTestSuiteEnd(const testing::TestSuite &) { drain(nullptr, -1, " after the suite's last test"); }
  void OnEnvironmentsTearDownEnd(const testing::UnitTest &) { drain(nullptr, -1, " after the last test"); }

  static void drain(const char *file, int line, const char *when) {
    const int count = streamsimDrain();
    if (count == 0) return;
    ADD_FAILURE_AT(file, line) << "streamsim has " << count << (count == 1 ? " finding" : " findings") << when << ":\n"
                               << streamsimDrainedText();
  }
};

// However many files include this, a program has one listener.
inline bool listenForFindings() {
  static const bool listening = (testing::UnitTest::GetInstance()->listeners().Append(new FindingsListener), true);
  return listening;
}

static const bool kListensForFindings = listenForFindings();

}  // namespace streamsim
