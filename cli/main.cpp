#include "commands/commands.hpp"

int main(int argc, char** argv) { return gpuprim::cli::run_command_line(argc, argv); }
