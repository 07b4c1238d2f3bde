// The device header's own protocol, on host threads under ThreadSanitizer.
#include <gtest/gtest.h>

#include <memory>

#include "barrier/exercise.cuh"
#include "barrier/plan.hpp"
#include "barrier/protocol/host_machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): these names are ThreadSanitizer's.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }
extern "C" void AnnotateBenignRaceSized(const char* file, int line, const void* address, size_t bytes, const char* why);
// NOLINTEND(readability-identifier-naming)

namespace gpuprim::test {
namespace {

class Grid {
 public:
  Grid(unsigned blocks, unsigned threads, const barrier::Choices& forced,
       unsigned timeout_ticks = barrier_detail::kLongestTimeout)
      : blocks_(blocks), threads_(threads), messages_(2 * blocks * threads), tallies_(blocks * threads) {
    const barrier::Plan plan = barrier::make_plan(blocks, forced);
    AnnotateBenignRaceSized(__FILE__, __LINE__, &fault_, sizeof(fault_), "a GPU makes racing volatile stores atomic");
    state_->settings = {{&fault_, 0}, timeout_ticks, blocks, plan.counters, plan.board};
  }

  template <class Machine = HostMachine>
  void run(unsigned rounds, Meeting meeting = Meeting::kAny, unsigned absent = kNobody) {
    const Exercise exercise{reinterpret_cast<BarrierHandle>(state_.get()),
                            messages_.data(),
                            tallies_.data(),
                            next_round_,
                            rounds,
                            5000,
                            absent,
                            meeting};
    next_round_ += rounds;
    Machine::launch(blocks_, threads_, [&] { Participant<Machine>(exercise, Machine::block(), blocks_).run(); });
  }

  // As if every block had arrived this often, an even number, with no value.
  void skip_to(unsigned short round) {
    const barrier_detail::CounterPlan& plan = state_->settings.counters;
    for (unsigned block = 0; block < blocks_; ++block) {
      state_->progress[block].counter_round = round;
      for (auto& replica : state_->counters) {
        for (auto& sector : replica[block % plan.groups()].sectors) {
          sector[0] += uint64_t{round} / 2 << barrier_detail::Counter::kCountShift;
        }
      }
    }
  }

  void expect_passed(unsigned rounds, unsigned fault = 0) const {
    EXPECT_EQ(fault_ & 0xff, fault);
    for (const Tally& tally : tallies_) {
      ASSERT_EQ(tally.rounds_passed, rounds);
      ASSERT_EQ(tally.stale_messages, 0);
      ASSERT_EQ(tally.wrong_results, 0);
    }
  }

 private:
  unsigned blocks_;
  unsigned threads_;
  std::unique_ptr<barrier_detail::State> state_ = std::make_unique<barrier_detail::State>();
  unsigned long long fault_ = 0;
  std::vector<unsigned> messages_;
  std::vector<Tally> tallies_;
  unsigned next_round_ = 1;
};

TEST(Protocol, HasNoRaceInAnyPlanOverSeveralLaunches) {
  for (const barrier::Choices& forced :
       {barrier::Choices{}, {.groups = 4, .replicas = 2}, {.groups = 2, .replicas = 4, .teams = true}}) {
    Grid grid(5, 2, forced);
    for (const unsigned rounds : {1, 2, 40}) grid.run(rounds);
    grid.expect_passed(43);
  }
}

TEST(Protocol, HasNoRaceBetweenTeams) {
  Grid grid(35, 1, {.teams = true});
  grid.run(12);
  grid.expect_passed(12);
}

TEST(Protocol, HasNoRaceBetweenTheLanesOfAWarp) {
  Grid grid(3, 33, {.groups = 2, .replicas = 2, .teams = true});
  grid.run(8);
  grid.expect_passed(8);
}

TEST(Protocol, RoundsWrapAround) {
  Grid grid(3, 1, {.groups = 2});
  grid.skip_to(65530);
  for (int launch = 0; launch < 12; ++launch) grid.run(1, Meeting::kCountedSum);
  grid.run(300, Meeting::kNarrowMax);
  grid.expect_passed(312);
}

TEST(Protocol, AnAbsentBlockBreaksTheBarrierForAll) {
  for (const Meeting meeting : {Meeting::kSync, Meeting::kWideSum}) {
    Grid grid(3, 2, {.teams = true}, 1);
    grid.run(1, meeting, 1);
    grid.run(1, meeting);
    grid.expect_passed(0, static_cast<unsigned>(Fault::kBarrierTimeout));
  }
}

TEST(ProtocolDeathTest, AMissingFenceIsARace) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const Meeting meeting : {Meeting::kSync, Meeting::kNarrowMax}) {
    EXPECT_DEATH(Grid(3, 1, {}).run<WithoutRelease<HostMachine>>(50, meeting), "data race");
    EXPECT_DEATH(Grid(3, 1, {}).run<WithoutAcquire<HostMachine>>(50, meeting), "data race");
  }
}

}  // namespace
}  // namespace gpuprim::test
