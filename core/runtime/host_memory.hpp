// What the operating system knows about an address. The kernel does the looking, so a bad one raises no signal.
#pragma once

#include <cstdint>

namespace gpuprim {

// False as well where the system will not say.
bool unreadable_by_host(uint64_t address);
// Mapped into this process but unreadable, as are the ranges that the driver keeps for device memory.
bool reserved_for_device(uint64_t address);

}  // namespace gpuprim
