// Small changes to valid arguments, of the kinds that callers get wrong.
#pragma once

#include "abuse/calls/call.hpp"

namespace gpuprim::test {

// Near `value`, small, or at the edge of an integer type.
int64_t mutated(Dice& dice, int64_t value);

// Changes one field of a struct whose fields have 32 or 64 bits.
void mutate_word(Dice& dice, uint64_t& word);

// Changes the call's args, or the data of one of its tensors.
void mutate(Dice& dice, Call& call);

// Now and then makes it an older or newer header's. Zeroes what the stated size leaves out.
void mutate_struct_size(Dice& dice, Args& args);

// Exactly the bytes that its `struct_size` states, so that reading more is caught.
Args as_stated(const Args& args);

}  // namespace gpuprim::test
