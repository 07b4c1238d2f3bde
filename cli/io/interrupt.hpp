// Turns the signals that ask a program to stop into a flag, so that a sweep can save its results first.
#pragma once

namespace gpuprim::cli {

void catch_interrupts();

// The signal that has arrived since `catch_interrupts`, or 0.
int interrupt_signal();

}  // namespace gpuprim::cli
