// Meeting through a board: a block posts its value, tagged with the round, and reads until every value has that tag.
// Value and tag share a word, so no fence is needed. All blocks combine the values in one order, and get the same bits.
#pragma once

#include "member.cuh"
#include "operators.cuh"

namespace gpuprim::barrier_detail {

// For values of kWords times 32 bits. Slots are known by their offsets in the boards of even rounds.
template <class Machine, unsigned kWords>
class Board {
 public:
  using Bits = typename Unsigned<4 * kWords>::Type;

  GPUPRIM_BARRIER_INLINE explicit Board(const Member<Machine>& member)
      : round_(member.progress().board_rounds[kWords - 1]) {
    const BoardPlan plan = member.state->settings.board;
    const bool in_teams = plan.teams != 0;
    posted_ = Machine::keep(
        in_teams ? slot(member, kMaxReplicas + member.rank / kMaxBoardBlocks, member.rank % kMaxBoardBlocks)
                 : slot(member, 0, member.rank));
    polled_ = Machine::keep(slot(member, member.rank & (plan.replicas - 1), 0) + member.lane() * kPairBytes);
    pairs_ = Machine::keep(pairs_in(in_teams ? plan.teams : member.blocks));
    duties_ = Machine::keep(plan.replicas | (is_odd_one(member.rank, member.blocks) ? kPads : 0) |
                            (in_teams && member.rank % kTeamBlocks == 0 ? kLeadsTeam : 0) | plan.delay << kDelayShift);
  }

  // Takes the first lane's `bits`, and replaces them with this lane's part of the result.
  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE bool meet(const Member<Machine>& member, Bits& bits) {
    const unsigned duties = Machine::keep(duties_);
    round_ = (round_ + 1) % 256;
    post<kLanes, kOrdered, Op>(member, posted_, 1, bits, (duties & kPads) != 0);
    if (member.template lane<kLanes>() == 0) {
      member.progress().board_rounds[kWords - 1] = static_cast<unsigned char>(round_);
    }
    if ((duties & kLeadsTeam) == 0) {
      member.pause((duties >> kDelayShift) * (kOrdered ? 3 : 2) / 2);  // The release fences spread the posts out.
    } else if (!lead_team<kLanes, kOrdered, Op>(member, duties & kReplicas)) {
      return false;
    }
    return collect<kLanes, kOrdered, Op, kMaxBoardBlocks>(member, polled_, Machine::keep(pairs_), bits);
  }

 private:
  // The fields of `duties_`.
  static constexpr unsigned kReplicas = 2 * kMaxReplicas - 1;
  static constexpr unsigned kLeadsTeam = 1 << 8;
  static constexpr unsigned kPads = 1 << 9;
  static constexpr unsigned kDelayShift = 16;

  static constexpr unsigned kPairBytes = 2 * sizeof(Word);
  static constexpr unsigned kReplicaWords = 2 * sizeof(Slots) / sizeof(Word);

  static GPUPRIM_BARRIER_INLINE unsigned slot(const Member<Machine>& member, unsigned board, unsigned index) {
    const Slots& slots = member.state->boards[board][0];
    return member.offset_of((kWords == 1 ? slots.narrow : slots.wide) + index * kWords);
  }
  GPUPRIM_BARRIER_INLINE Word* this_round(const Member<Machine>& member, unsigned offset) const {
    return member.word_at(offset + round_ % 2 * unsigned{sizeof(Slots)});
  }

  // Words are read in pairs, so the last of an odd number of narrow slots gets a partner that changes nothing.
  static GPUPRIM_BARRIER_INLINE unsigned pairs_in(unsigned slots) { return (slots * kWords + 1) / 2; }
  static GPUPRIM_BARRIER_INLINE bool is_odd_one(unsigned index, unsigned slots) {
    return kWords == 1 && index + 1 == slots && index % 2 == 0;
  }

  GPUPRIM_BARRIER_INLINE Word tagged(Word bits, unsigned half) const {
    return Word{round_} << 32 | static_cast<unsigned>(bits >> 32 * (half % kWords));
  }

  // `offset` is in the replica that has this lane's number.
  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE void post(const Member<Machine>& member, unsigned offset, unsigned replicas, Bits bits,
                                   bool pad) const {
    Word* words = this_round(member, offset);
    if constexpr (kOrdered) Machine::release();
    if (member.template lane<kLanes>() >= replicas) return;
    GPUPRIM_BARRIER_ROLLED
    do {
      Machine::store(words, tagged(bits, 0));
      if (kWords == 2 || pad) Machine::store(words + 1, tagged(kWords == 2 ? bits : Op::kIdentity, 1));
      words += kReplicaWords;
    } while (kLanes == 1 && --replicas != 0);
  }

  template <unsigned kLanes, bool kOrdered, class Op>
  GPUPRIM_BARRIER_INLINE bool lead_team(const Member<Machine>& member, unsigned replicas) const {
    const unsigned lane = member.template lane<kLanes>();
    const unsigned rank = Machine::keep(member.rank);
    const bool last = member.blocks - rank <= kTeamBlocks;
    const unsigned team = rank / kTeamBlocks;
    Bits part = 0;
    const bool met = collect<kLanes, kOrdered, Op, kTeamBlocks>(
        member, posted_ + lane * kPairBytes, pairs_in(last ? member.blocks - rank : kTeamBlocks), part);
    if (!met) return false;
    if constexpr (kOrdered && kLanes == kWarp) Machine::warp_sync();  // Each lane passes on what all have acquired.
    post<kLanes, kOrdered, Op>(member, slot(member, lane % kMaxReplicas, team), replicas,
                               Op::template combine_lanes<Machine, kLanes>(part), last && is_odd_one(team, team + 1));
    return true;
  }

  // Waits for this lane's share of the `pairs` in at most kSlots slots, and combines them. Its first is at `offset`.
  template <unsigned kLanes, bool kOrdered, class Op, unsigned kSlots>
  GPUPRIM_BARRIER_INLINE bool collect(const Member<Machine>& member, unsigned offset, int pairs, Bits& total) const {
    constexpr int kLoads = (kSlots / 2 + kWarp - 1) / kWarp;  // In flight at once.
    constexpr int kBatch = kLoads * kLanes;
    const Word* first = this_round(member, offset);
    total = Op::kIdentity;
    bool met = true;
    GPUPRIM_BARRIER_ROLLED
    do {
      const int pairs_left = pairs - static_cast<int>(member.template lane<kLanes>());
      met = collect_batch<Op, kLanes, kLoads>(member, first, pairs_left, total);
      first += 2 * kBatch;
    } while (kBatch < kSlots * kWords / 2 && (pairs -= kBatch) > 0 && met);
    if constexpr (kOrdered) Machine::acquire();
    return met;
  }

  template <class Op, int kLanes, int kLoads>
  GPUPRIM_BARRIER_INLINE bool collect_batch(const Member<Machine>& member, const Word* first, int pairs_left,
                                            Bits& total) const {
    Word pairs[kLoads][2];
    for (auto& pair : pairs) {
      pair[0] = tagged(Op::kIdentity, 0);
      pair[1] = tagged(Op::kIdentity, 1);
    }
    const bool met = member.template wait_until<kLanes == kWarp>([&] {
      for (int load = 0; load < kLoads; ++load) {
        Machine::load_pair_if(load * kLanes < pairs_left, first + 2 * kLanes * load, pairs[load]);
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
  unsigned posted_;
  unsigned polled_;
  unsigned pairs_;
  unsigned duties_;
};

}  // namespace gpuprim::barrier_detail
