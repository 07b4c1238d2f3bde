#include "results/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

void print_heading(const Environment& environment) {
  if (!environment.no_gpu_reason.empty()) std::cout << "No GPU: " << environment.no_gpu_reason << '\n';
  std::cout << (environment.is_host() ? kHostWarning : environment.device) << "\ngpuprim " << environment.library
            << ", mode " << environment.mode << ", copy bandwidth " << three_digits(environment.copy_gb_per_s)
            << " GB/s\n";
  if (!environment.peer_libraries.empty()) std::cout << "Peers: " << environment.peer_libraries << '\n';
  if (!environment.no_peers_reason.empty()) std::cout << "No peers: " << environment.no_peers_reason << '\n';
  std::cout << '\n';
}

}  // namespace

LiveTable::LiveTable(const Environment& environment, const std::vector<Point>& points) {
  for (const Point& point : points) label_width_ = std::max(label_width_, point.id.size());
  print_heading(environment);
  print_line("point", figure_names(environment), "plan");
}

void LiveTable::print(const Row& row) const {
  std::vector<std::string> notes = warnings_of(row);
  if (!row.plan.empty()) notes.push_back(row.plan);
  print_line(row.id, row.timed() ? figures_of(row) : Figures(), join(notes, "; "));
  for (const PeerOutcome& peer : row.peers) {
    const bool row_says_it_all = row.peers.size() == 1 && &peer == row.fastest_peer();
    if (!row_says_it_all) std::cout << "    " << printable(describe(peer)) << '\n' << std::flush;
  }
}

void LiveTable::print_line(const std::string& label, const Figures& figures, const std::string& notes) const {
  constexpr std::array kWidths = {10, 5, 6, 7, 8, 9, 8};
  std::cout << std::left << std::setw(static_cast<int>(label_width_)) << printable(label) << std::right;
  for (size_t i = 0; i < figures.size() && !figures.at(i).empty(); ++i) {
    std::cout << ' ' << std::setw(kWidths.at(i)) << figures.at(i);
  }
  std::cout << "  " << printable(notes) << '\n' << std::flush;
}

ProgressBar::ProgressBar(size_t total) : total_(total), visible_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(size_t done, const std::string& current) const {
  if (!visible_) return;
  constexpr size_t kCells = 20;
  const size_t filled = done * kCells / total_;
  std::string line = "[" + std::string(filled, '#') + std::string(kCells - filled, '.') + "] " + std::to_string(done) +
                     "/" + std::to_string(total_) + " " + with_decimals(stopwatch_.seconds(), 0) + " s  " +
                     printable(current);
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  line.resize(std::min<size_t>(line.size(), size.ws_col > 0 ? size.ws_col - 1 : 79));  // A wrapped line stays behind.
  std::cerr << '\r' << line << "\x1b[K" << std::flush;
}

void ProgressBar::erase() const {
  if (visible_) std::cerr << "\r\x1b[K" << std::flush;
}

}  // namespace gpuprim::cli
