// Queues, their options and their plans.
#include "boundary.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;

gpuprim_status gpuprim_queue_create(const gpuprim_queue_args* args, gpuprim_queue** queue, gpuprim_error* error) {
  return guarded(error, [&] {
    gpuprim_queue*& result = required(queue, "queue");
    const gpuprim_queue_args decoded = args != nullptr ? decode(args) : gpuprim_queue_args{};
    result = reinterpret_cast<gpuprim_queue*>(Queue::create(decoded).release());
  });
}

gpuprim_status gpuprim_queue_destroy(gpuprim_queue* queue, gpuprim_error* error) {
  auto* object = reinterpret_cast<Queue*>(queue);
  // A forked child can neither free its parent's GPU objects nor needs to.
  if (object == nullptr || (!object->on_host() && driver_lost_to_fork())) return GPUPRIM_OK;
  const gpuprim_status status = with_queue(queue, error, [](Queue& open) { open.close(); });
  if (status == GPUPRIM_OK) delete object;
  return status;
}

gpuprim_status gpuprim_queue_synchronize(gpuprim_queue* queue, gpuprim_error* error) {
  // Waits even if a fault is already there, so that the caller may read results whatever is returned.
  return with_queue(queue, error, [](Queue& open) {
    open.require_not_capturing("synchronize");
    open.finish();
  });
}

gpuprim_status gpuprim_queue_get_stream(gpuprim_queue* queue, uint64_t* stream, gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) { required(stream, "stream") = open.stream_handle(); });
}

uint32_t gpuprim_option_count() { return static_cast<uint32_t>(Option::all().size()); }

gpuprim_status gpuprim_option_get_info(uint32_t index, gpuprim_option_info* info, gpuprim_error* error) {
  return guarded(error, [&] {
    require(index < Option::all().size(), "index is ", index, "; there are ", Option::all().size(), " options");
    const Option& option = *Option::all()[index];
    gpuprim_option_info ours{};
    copy_text(ours.name, option.name());
    copy_text(ours.values, option.values());
    copy_text(ours.description, option.description());
    write_sized(&ours, sizeof(ours), info);
  });
}

gpuprim_status gpuprim_queue_set_option(gpuprim_queue* queue, const char* name, const char* value,
                                        gpuprim_error* error) {
  return with_queue(queue, error,
                    [&](Queue& open) { open.options().set(&required(name, "name"), &required(value, "value")); });
}

gpuprim_status gpuprim_queue_get_plan(gpuprim_queue* queue, char* text, size_t capacity, gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    const std::string plan = open.plan().text();
    require(capacity > plan.size(), "capacity is ", capacity, "; this plan needs ", plan.size() + 1, " bytes");
    copy_text({&required(text, "text"), plan.size() + 1}, plan);
  });
}
