// Which views may share bytes. The answers err only towards "may".
#pragma once

#include <functional>
#include <initializer_list>

#include "runtime/tensor.hpp"

namespace gpuprim {

using TensorList = std::initializer_list<std::reference_wrapper<const Tensor>>;

bool may_overlap(const Tensor& first, const Tensor& second);
bool may_overlap_itself(const Tensor& tensor);

// Refuses an output that overlaps itself or any of `others`. Empty and left-out tensors overlap nothing.
void require_separate_output(const Tensor& output, TensorList others);

}  // namespace gpuprim
