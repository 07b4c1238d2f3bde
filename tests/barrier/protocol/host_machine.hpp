// The barrier's view of a GPU, played by host threads so that ThreadSanitizer can judge the protocol.
//
// ThreadSanitizer does not model fences, so they are spelt out: a release makes the thread's next writes releases, and
// an acquire reads again, with acquire order, the words that the thread last polled.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <gpuprim/grid_barrier/state.cuh>
#include <set>
#include <thread>
#include <vector>

namespace gpuprim::test {

class HostMachine {
 public:
  using Word = barrier_detail::Word;

  // Runs `kernel` on one host thread for each thread of the grid.
  static void launch(unsigned blocks, unsigned threads, const std::function<void()>& kernel) {
    std::deque<Block> grid;
    std::vector<std::jthread> running;
    for (unsigned block = 0; block < blocks; ++block) {
      Block& shared = grid.emplace_back(threads);
      for (unsigned thread = 0; thread < threads; ++thread) {
        running.emplace_back([=, &shared, &kernel] {
          self() = {&shared, thread, threads, block, blocks};
          kernel();
        });
      }
    }
  }

  static unsigned thread() { return self().thread; }
  static unsigned threads() { return self().threads; }
  static unsigned block() { return self().block; }
  static unsigned blocks() { return self().blocks; }

  static void block_sync() {
    self().releasing = false;
    self().polled.clear();
    self().shared->everyone.arrive_and_wait();
  }
  static bool block_all(bool flag) {
    self().shared->votes[thread()] = flag;
    block_sync();
    unsigned all = 1;
    for (const unsigned vote : self().shared->votes) all &= vote;
    block_sync();
    return all != 0;
  }
  static Word& block_mailbox() { return self().shared->mailbox; }

  static void warp_sync() { exchange(0); }
  static bool warp_all(bool flag) { return warp_sum(flag ? 1 : 0) == barrier_detail::kWarp; }
  template <class T>
  static T first_lane(T value) {
    return static_cast<T>(exchange(value)[0]);
  }
  template <class T>
  static T partner_lane(T value, int distance) {
    return static_cast<T>(exchange(value)[thread() ^ distance]);
  }
  static unsigned warp_sum(unsigned value) {
    unsigned sum = 0;
    for (const Word word : exchange(value)) sum += word;
    return sum;
  }
  static unsigned warp_max(unsigned value) { return std::ranges::max(exchange(value)); }

  static void add_if(bool wanted, Word* word, Word value) {
    if (wanted) std::atomic_ref(*word).fetch_add(value, write_order());
  }
  template <class T>
  static void store(T* word, T value) {
    std::atomic_ref(*word).store(value, write_order());
  }
  static unsigned load(const unsigned* word) { return read(word, std::memory_order_relaxed); }
  static Word load(const Word* word) {
    if (!self().polled.insert(word).second) std::this_thread::yield();
    return read(word, std::memory_order_relaxed);
  }
  static void load_pair_if(bool wanted, const Word* words, Word (&pair)[2]) {
    if (!wanted) return;
    pair[0] = load(words);
    pair[1] = load(words + 1);
  }

  static void release() { self().releasing = true; }
  static void acquire() {
    for (const Word* word : self().polled) read(word, std::memory_order_acquire);
  }
  static Word poll_to_acquire(const Word* word) { return load(word); }
  static void acquire_polled() { acquire(); }

  // A pause gives up the processor once for every 500 cycles.
  static unsigned cycles() {
    std::this_thread::yield();
    return self().cycles += 500;
  }
  static unsigned nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  static unsigned keep(unsigned value) { return value; }

 private:
  using Lanes = std::array<Word, barrier_detail::kWarp>;

  // Unlike std::barrier, which shares a table with every other, it orders nothing between different blocks.
  class Rendezvous {
   public:
    explicit Rendezvous(unsigned threads) : threads_(threads) {}

    void arrive_and_wait() {
      const unsigned turn = arrivals_++ / threads_;
      while (arrivals_ / threads_ == turn) std::this_thread::yield();
    }

   private:
    unsigned threads_;
    std::atomic<unsigned> arrivals_ = 0;
  };

  struct Block {
    explicit Block(unsigned threads) : everyone(threads), votes(threads) {}

    Rendezvous everyone;
    Rendezvous warp{barrier_detail::kWarp};
    std::vector<unsigned> votes;
    Lanes lanes{};
    Word mailbox = 0;
  };

  struct Self {
    Block* shared;
    unsigned thread;
    unsigned threads;
    unsigned block;
    unsigned blocks;
    unsigned cycles = 0;
    bool releasing = false;
    std::set<const Word*> polled;
  };

  static Self& self() {
    thread_local Self one{};
    return one;
  }

  static std::memory_order write_order() {
    return self().releasing ? std::memory_order_release : std::memory_order_relaxed;
  }

  template <class T>
  static T read(const T* word, std::memory_order order) {
    return std::atomic_ref(*const_cast<T*>(word)).load(order);
  }

  static Lanes exchange(Word value) {
    Block& shared = *self().shared;
    self().releasing = false;
    shared.lanes[thread()] = value;
    shared.warp.arrive_and_wait();
    const Lanes all = shared.lanes;
    shared.warp.arrive_and_wait();
    return all;
  }
};

}  // namespace gpuprim::test
