// The one file that includes CLI11.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <set>

#include "commands/commands.hpp"
#include "kit/text.hpp"
#include "sweep/values.hpp"

namespace gpuprim::cli {
namespace {

// Adds an option that takes one value, spelt and checked as an axis's values are.
void add_setting(CLI::App& app, const Axis& axis, const std::string& placeholder,
                 const std::function<void(const Value&)>& store) {
  const auto parse = [axis, store](const std::string& text) {
    const std::vector<Value> values = parse_values(axis, text);
    if (values.size() != 1) throw UsageError(axis.name + " takes one value, not " + quote(text));
    store(values.front());
  };
  app.add_option_function<std::string>(axis.name, parse, axis.description)->type_name(placeholder);
}

void add_seconds(CLI::App& app, const std::string& name, const std::string& description, double& seconds) {
  add_setting(app, real_axis(name, description, 0, 0, 1e7), "SECONDS",
              [&seconds](const Value& value) { seconds = std::get<double>(value); });
}

void add_percent(CLI::App& app, const std::string& name, const std::string& description, double& fraction) {
  add_setting(app, real_axis(name, description, 0, 0, 1000), "PERCENT",
              [&fraction](const Value& value) { fraction = std::get<double>(value) / 100; });
}

void add_device(CLI::App& app, Settings& settings) {
  const Axis axis =
      integer_axis("--device", "A GPU's number, or host. Default: 0, or host if there is no GPU", 0, 0, 1023);
  add_setting(app, axis.or_choices({"host"}), "N|host", [&settings](const Value& value) {
    const auto* number = std::get_if<int64_t>(&value);
    settings.device = number == nullptr ? GPUPRIM_DEVICE_HOST : static_cast<int32_t>(*number);
  });
}

void add_settings(CLI::App& app, Settings& settings) {
  const std::vector<std::string> modes(kModeNames.begin(), kModeNames.end());
  add_device(app, settings);
  add_setting(app, choice_axis("--mode", "How to time: " + join(modes) + ". Default: graph", modes), "MODE",
              [&settings](const Value& value) {
                settings.mode = static_cast<Mode>(std::ranges::find(kModeNames, to_text(value)) - kModeNames.begin());
              });
  add_setting(app, integer_axis("--seed", "Of the data. Default: 1", 0, 0), "N",
              [&settings](const Value& value) { settings.seed = std::get<int64_t>(value); });
  add_setting(app, integer_axis("--samples", "Take exactly this many samples", 0, 1, kMostSamples), "N",
              [&settings](const Value& value) { settings.samples = std::get<int64_t>(value); });
  add_percent(app, "--precision", "Stop sampling when the medians are known this well. Default: 0.5",
              settings.precision);
  add_seconds(app, "--max-time", "Stop sampling a point after this long. Default: 0.05", settings.max_seconds);
  app.add_flag_callback("--no-peers", [&settings] { settings.peers = false; }, "Time the library alone");
  app.add_flag("--large-on-host", settings.large_on_host, "Run large points on the host back end too");
}

constexpr const char* kAxisGroup = "Axes";

// Every benchmark's axes are options. Which ones apply is checked with the sweeps.
void add_axes(CLI::App& app, Refinement& refinement) {
  std::set<std::string> names;
  for (const Benchmark& benchmark : benchmarks()) {
    for (const Axis& axis : benchmark.axes) names.insert(axis.name);
  }
  for (const std::string& name : names) {
    if (app.get_option_no_throw("--" + name) != nullptr) continue;  // A sweep file can still set it.
    std::string dashed = name;
    std::ranges::replace(dashed, '_', '-');
    const auto store = [&refinement, name](const std::vector<std::string>& texts) {
      refinement.axes.push_back({name, join(texts, ",")});
    };
    app.add_option_function<std::vector<std::string>>("--" + name + (dashed == name ? "" : ",--" + dashed), store)
        ->allow_extra_args(false)
        ->group(kAxisGroup);
  }
}

// Done only for the help, which they would swamp: CLI11 leaves a hidden option's name out of its errors too.
void hide_axes(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option->get_group() == kAxisGroup) option->group("");
  }
}

void add_list(CLI::App& app, const std::string& name, std::vector<std::string>& list, const std::string& placeholder,
              const std::string& description) {
  app.add_option(name, list, description)->allow_extra_args(false)->delimiter(',')->type_name(placeholder);
}

[[noreturn]] void reject_extra(const std::string& argument, const BenchRequest& request) {
  std::string hint = "`gpuprim list BENCHMARK` shows the axes";
  if (!request.benchmarks.empty()) {
    try {
      const Benchmark& benchmark = benchmark_named(request.benchmarks.front());
      hint = "the axes of " + benchmark.name + " are " + join_names(benchmark.axes);
    } catch (const UsageError&) {
      // It was the unknown option's value.
    }
  }
  throw UsageError("there is no option or axis " + quote(argument) + "; " + hint +
                   ", and `gpuprim bench --help` shows the options");
}

void add_bench(CLI::App& app, BenchRequest& request, int& status) {
  CLI::App& bench = *app.add_subcommand("bench", "Time and verify operations, beside their peers");
  bench.allow_extras()->footer(
      "Each axis is an option that takes a list or a range. `gpuprim list BENCHMARK` shows the axes.\n"
      "  gpuprim bench gemm --m 1..4096:x4 --n 4K --k 4096,14336 -o gemm.json\n"
      "  gpuprim bench --suite scoreboard --filter softmax");
  bench.add_option("benchmark", request.benchmarks, "What to measure")->type_name("");
  add_list(bench, "--suite", request.suites, "NAME", "A built-in sweep; `gpuprim list` shows them");
  bench.add_option("--sweep", request.sweep_files, "A sweep file")->allow_extra_args(false)->type_name("FILE");
  add_list(bench, "--filter", request.refinement.filters, "TEXT",
           "Only points whose id contains this; * is a wildcard");
  const auto store_ties = [&request](const std::vector<std::string>& ties) {
    for (const std::string& names : ties) request.refinement.ties.push_back(split(names, ","));
  };
  bench.add_option_function<std::vector<std::string>>("--tie", store_ties, "Axes that advance together, such as m,n,k")
      ->allow_extra_args(false)
      ->type_name("AXES");
  CLI::Option* output = bench.add_option("-o,--json", request.output, "Write the results here")->type_name("FILE");
  bench.add_flag("--resume", request.resume, "Keep the points that are in that file already")->needs(output);
  bench.add_flag("--dry-run", request.dry_run, "List the points and their memory, and measure nothing");
  add_seconds(bench, "--budget", "Start no point after this long", request.budget_seconds);
  add_settings(bench, request.settings);
  add_seconds(bench, "--timeout", "Give up on a point after this long; 0 never does. Default: 60",
              request.isolation.timeout_seconds);
  bench.add_flag("--in-process", request.isolation.in_process, "Measure in this process, for debuggers and profilers");
  add_axes(bench, request.refinement);
  bench.callback([&] {
    if (const std::vector<std::string> extras = bench.remaining(); !extras.empty())
      reject_extra(extras.front(), request);
    status = run_bench(request);
  });
}

void add_compare(CLI::App& app, CompareRequest& request, int& status) {
  CLI::App& compare = *app.add_subcommand("compare", "Say which points got faster or slower between two result files");
  compare.footer("The exit status is 1 if a point is slower or broken, and 2 for bad input.");
  compare.add_option("old", request.old_path)->required()->type_name("FILE");
  compare.add_option("new", request.new_path)->required()->type_name("FILE");
  add_percent(compare, "--threshold", "Smaller changes count as the same. Default: 2", request.threshold);
  compare.callback([&] { status = run_compare(request); });
}

void add_report(CLI::App& app, ReportRequest& request, int& status) {
  CLI::App& report = *app.add_subcommand("report", "Turn a result file into Markdown, CSV or a page with plots");
  report.add_option("results", request.input)->required()->type_name("FILE");
  report.add_option("-o,--output", request.output, "Default: standard output")->type_name("FILE");
  add_setting(report, choice_axis("--format", "Default: by the output's name, or md", {"md", "csv", "html"}),
              "md|csv|html", [&request](const Value& value) { request.format = to_text(value); });
  report.callback([&] { status = run_report(request); });
}

int parse_and_run(int argc, const char* const* argv) {
  CLI::App app("Benchmarks the gpuprim library of GPU primitives.", "gpuprim");
  app.set_version_flag("--version", "gpuprim " + library_version());
  app.require_subcommand(0, 1);
  int status = kExitSuccess;

  BenchRequest bench{.command = "gpuprim " + join({argv + 1, argv + argc}, " ")};
  add_bench(app, bench, status);

  CompareRequest compare;
  add_compare(app, compare, status);
  ReportRequest report;
  add_report(app, report, status);

  std::string listed;
  CLI::App& list = *app.add_subcommand("list", "Show the benchmarks and suites, or one benchmark's axes");
  list.add_option("benchmark", listed)->type_name("");
  list.callback([&] { status = run_list(listed); });

  Settings surveyed;
  CLI::App& info = *app.add_subcommand("info", "Show the device, the versions and the copy bandwidth");
  add_device(info, surveyed);
  info.callback([&] { status = run_info(surveyed); });

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    hide_axes(*app.get_subcommand("bench"));
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) throw UsageError(printable(error.what()) + "; --help shows the options");
  }
  if (!app.get_subcommands().empty()) return status;
  if (argc > 1) std::cerr << "gpuprim: there is no command " << quote(argv[1]) << "\n\n";
  std::cerr << app.help();
  return kExitBadInput;
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  try {
    const int status = parse_and_run(argc, argv);
    if (status == kExitSuccess && !std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "gpuprim: " << error.what() << '\n';
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kExitBadInput : kExitTrouble;
  }
}

}  // namespace gpuprim::cli
