// Meeting through a board: a block posts its value, tagged with the round, and reads until every value has that tag.
// Value and tag share a word, so no fence is needed. All blocks combine the values in one order, and get the same bits.
#pragma once

#include "member.cuh"
#include "operators.cuh"

namespace gpuprim::barrier_detail {

// For values of kWords times 32 bits.
template <class Machine, unsigned kWords>
class Board {
 public:
  using Bits = typename Unsigned<4 * kWords>::Type;

  GPUPRIM_BARRIER_INLINE explicit Board(const Member<Machine>& member)
      : round_(member.progress().board_rounds[kWords - 1]) {
    const BoardPlan plan = member.state->settings.board;
    const bool in_teams = plan.teams != 0;
    posted_ = Machine::keep(in_teams ? team_slot(member) : slot(member, member.lane() % kMaxReplicas, member.rank));
    posts_ = Machine::keep(in_teams ? 1 : plan.replicas);
    polled_ = Machine::keep(slot(member, member.rank & (plan.replicas - 1), 0) + 2 * member.lane());
    pairs_left_ = Machine::keep(pairs_in(in_teams ? plan.teams : member.blocks) - member.lane());
    duties_ = Machine::keep((is_odd_one(member.rank, member.blocks) ? kPads : 0) |
                            (in_teams && member.rank % kTeamBlocks == 0 ? kLeadsTeam : 0) | plan.replicas * kReplica);
    delay_ = plan.delay;
  }

  // Replaces the block's `bits` with this lane's part of the result.
  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE bool meet(const Member<Machine>& member, Bits& bits) {
    round_ = (round_ + 1) % 256;
    post<kLanes, kOrdered, Op>(member, posted_, posts_, bits, (duties_ & kPads) != 0);
    if (member.template lane<kLanes>() == 0) {
      member.progress().board_rounds[kWords - 1] = static_cast<unsigned char>(round_);
    }
    if ((duties_ & kLeadsTeam) == 0) {
      member.pause(delay_);
    } else if (!lead_team<kLanes, kOrdered, Op>(member)) {
      return false;
    }
    return collect<kLanes, kOrdered, Op, kMaxBoardBlocks>(member, polled_, static_cast<int>(pairs_left_), bits);
  }

 private:
  static constexpr unsigned kPads = 1;
  static constexpr unsigned kLeadsTeam = 2;
  static constexpr unsigned kReplica = 4;  // The bits from here up count the replicas that a leader posts to.
  static constexpr unsigned kSlotsWords = sizeof(Slots) / sizeof(Word);

  // Pointers to slots are those of even rounds, until `this_round` has been applied.
  static GPUPRIM_BARRIER_INLINE Word* slot(const Member<Machine>& member, unsigned board, unsigned index) {
    Slots& slots = member.state->boards[board][0];
    return (kWords == 1 ? slots.narrow : slots.wide) + index * kWords;
  }
  static GPUPRIM_BARRIER_INLINE Word* team_slot(const Member<Machine>& member) {
    return slot(member, kMaxReplicas + member.rank / kMaxBoardBlocks, member.rank % kMaxBoardBlocks);
  }
  GPUPRIM_BARRIER_INLINE Word* this_round(Word* slot) const { return Machine::keep(slot + round_ % 2 * kSlotsWords); }

  // Words are read in pairs, so the last of an odd number of narrow slots gets a partner that changes nothing.
  static GPUPRIM_BARRIER_INLINE unsigned pairs_in(unsigned slots) { return (slots * kWords + 1) / 2; }
  static GPUPRIM_BARRIER_INLINE bool is_odd_one(unsigned index, unsigned slots) {
    return kWords == 1 && index + 1 == slots && index % 2 == 0;
  }

  GPUPRIM_BARRIER_INLINE Word tagged(Word bits, unsigned half) const {
    return Word{round_} << 32 | static_cast<unsigned>(bits >> 32 * (half % kWords));
  }

  // `first` is in the replica that has this lane's number.
  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE void post(const Member<Machine>& member, Word* first, unsigned replicas, Bits bits,
                                   bool pad) const {
    Word* words = this_round(first);
    if constexpr (kOrdered) Machine::release();
    if (member.template lane<kLanes>() >= replicas) return;
    GPUPRIM_BARRIER_ROLLED
    do {
      Machine::store(words, tagged(bits, 0));
      if (kWords == 2 || pad) Machine::store(words + 1, tagged(kWords == 2 ? bits : Op::kIdentity, 1));
      words += 2 * kSlotsWords;
    } while (kLanes == 1 && --replicas != 0);
  }

  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE bool lead_team(const Member<Machine>& member) const {
    const unsigned lane = member.template lane<kLanes>();
    const unsigned team = member.rank / kTeamBlocks;
    const unsigned teams = (member.blocks + kTeamBlocks - 1) / kTeamBlocks;
    const unsigned size = team + 1 < teams ? kTeamBlocks : member.blocks - member.rank;
    Bits part = 0;
    const bool met = collect<kLanes, kOrdered, Op, kTeamBlocks>(member, posted_ + 2 * lane,
                                                                static_cast<int>(pairs_in(size) - lane), part);
    if (!(kLanes == 1 ? met : Machine::warp_all(met))) return false;
    post<kLanes, kOrdered, Op>(member, slot(member, lane % kMaxReplicas, team), duties_ / kReplica,
                               Op::template combine_lanes<Machine, kLanes>(part), is_odd_one(team, teams));
    return true;
  }

  // Waits for every kLanes-th pair from `first` on, of at most kSlots slots, and combines them.
  template <unsigned kLanes, bool kOrdered, class Op, unsigned kSlots>
  GPUPRIM_BARRIER_INLINE bool collect(const Member<Machine>& member, Word* first, int pairs_left, Bits& total) const {
    constexpr int kLoads = kLanes == 1 ? 1 : (kSlots / 2 + kWarp - 1) / kWarp;  // In flight at once.
    total = Op::kIdentity;
    bool met = true;
    GPUPRIM_BARRIER_ROLLED
    for (int done = 0; done < int{kSlots * kWords / 2} && done < pairs_left && met; done += kLoads * kLanes) {
      met = collect_batch<Op, kLoads>(member, this_round(first) + 2 * done, pairs_left - done, total);
    }
    if constexpr (kOrdered) Machine::acquire();
    return met;
  }

  template <class Op, int kLoads>
  GPUPRIM_BARRIER_INLINE bool collect_batch(const Member<Machine>& member, const Word* first, int pairs_left,
                                            Bits& total) const {
    Word pairs[kLoads][2];
    for (auto& pair : pairs) {
      pair[0] = tagged(Op::kIdentity, 0);
      pair[1] = tagged(Op::kIdentity, 1);
    }
    const bool met = member.wait_until([&] {
      for (int load = 0; load < kLoads; ++load) {
        if (load == 0 || load * int{kWarp} < pairs_left) Machine::load_pair(first + 2 * kWarp * load, pairs[load]);
      }
      unsigned stale = 0;
      for (const auto& pair : pairs) {
        stale |= (static_cast<unsigned>(pair[0] >> 32) ^ round_) | (static_cast<unsigned>(pair[1] >> 32) ^ round_);
      }
      return stale == 0;
    });
    for (const auto& pair : pairs) total = Op::combine(total, value_of<Op>(pair));
    return met;
  }

  template <class Op>
  static GPUPRIM_BARRIER_INLINE Bits value_of(const Word (&pair)[2]) {
    const auto low = static_cast<unsigned>(pair[0]);
    return kWords == 1 ? Op::combine(low, static_cast<unsigned>(pair[1])) : static_cast<Bits>(pair[1] << 32 | low);
  }

  unsigned round_;
  Word* posted_;
  unsigned posts_;
  Word* polled_;
  unsigned pairs_left_;  // From `polled_` on; negative for a lane with nothing to read.
  unsigned duties_;
  unsigned delay_;
};

}  // namespace gpuprim::barrier_detail
