#include "results/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "kit/text.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

std::string verdict(const Outcome& outcome) {
  return outcome.status == Status::kWrong ? "WRONG: " + outcome.reason
                                          : std::string(name_of(outcome.status)) + ": " + outcome.reason;
}

std::vector<std::string> figures(const Row& row) {
  if (!row.timed()) return {};
  const double time = row.median_us();
  const std::optional<double> uncertainty = median_uncertainty(row.samples);
  const PeerOutcome* peer = row.fastest_peer();
  return {with_decimals(time, time < 10 ? 3 : 2),
          uncertainty ? with_decimals(*uncertainty * 100, 1) + "%" : "-",
          row.bandwidth_share ? three_digits(row.gb_per_s(time)) : "-",
          row.bandwidth_share ? with_decimals(*row.bandwidth_share * 100, 1) + "%" : "-",
          row.flops > 0 && row.bandwidth_share ? three_digits(row.tflop_per_s(time)) : "-",
          peer != nullptr ? with_decimals(peer->median_us(), 2) : "-",
          row.speedup() ? with_decimals(*row.speedup(), 3) + "x" : "-"};
}

void print_heading(const Environment& environment) {
  if (!environment.no_gpu_reason.empty()) std::cout << "No GPU: " << environment.no_gpu_reason << '\n';
  std::cout << (environment.is_host() ? "HOST BACK END: plain CPU code, whose times say nothing about a GPU's"
                                      : environment.device)
            << "\ngpuprim " << environment.library << ", mode " << environment.mode << ", copy bandwidth "
            << three_digits(environment.copy_gb_per_s) << " GB/s\n";
  if (!environment.peer_libraries.empty()) std::cout << "Peers: " << environment.peer_libraries << '\n';
  if (!environment.no_peers_reason.empty()) std::cout << "No peers: " << environment.no_peers_reason << '\n';
  std::cout << '\n';
}

}  // namespace

LiveTable::LiveTable(const Environment& environment, const std::vector<Point>& points) {
  for (const Point& point : points) label_width_ = std::max(label_width_, point.id.size());
  print_heading(environment);
  print_line("point",
             {environment.is_host() ? "host us" : "time us", "+-", "GB/s", "of copy", "TFLOP/s", "peer us", "speed-up"},
             "plan");
}

void LiveTable::print(const Row& row) const {
  std::vector<std::string> notes;
  if (!row.ok()) notes.push_back(verdict(row));
  if (!row.throttled.empty()) notes.push_back("throttled (" + join(row.throttled) + ")");
  if (!row.plan.empty()) notes.push_back(row.plan);
  print_line(row.id, figures(row), join(notes, "; "));
  for (const PeerOutcome& peer : row.peers) {
    if (row.peers.size() == 1 && &peer == row.fastest_peer()) continue;  // The row says it all.
    std::cout << "    " << peer.name << (peer.for_reference ? " (for reference)" : "") << ":"
              << (peer.timed() ? " " + with_decimals(peer.median_us(), 2) + " us" : "")
              << (peer.ok() ? "" : " " + printable(verdict(peer))) << std::endl;
  }
}

void LiveTable::print_line(const std::string& label, const std::vector<std::string>& figures,
                           const std::string& notes) const {
  constexpr std::array kWidths = {11, 6, 7, 8, 8, 10, 9};
  std::cout << std::left << std::setw(static_cast<int>(label_width_)) << printable(label) << std::right;
  for (size_t i = 0; i < figures.size(); ++i) std::cout << ' ' << std::setw(kWidths.at(i) - 1) << figures[i];
  std::cout << "  " << printable(notes) << std::endl;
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
