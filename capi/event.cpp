#include "boundary.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;

namespace {

Event& usable_event(Queue& queue, gpuprim_event* handle) {
  Event& event = unwrap<Event>(handle, "event");
  queue.require_own(event, "event");
  queue.require_not_capturing("use an event");
  return event;
}

Event& finished_event(gpuprim_event* handle, std::string_view name) {
  Event& event = unwrap<Event>(handle, name);
  require(event.recorded, name, " has not been recorded; call gpuprim_event_record first");
  event.synchronize();
  return event;
}

}  // namespace

gpuprim_status gpuprim_event_create(gpuprim_queue* queue, gpuprim_event** event, gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    gpuprim_event*& result = required(event, "event");
    result = reinterpret_cast<gpuprim_event*>(open.create_event().release());
  });
}

void gpuprim_event_destroy(gpuprim_event* event) { delete reinterpret_cast<Event*>(event); }

gpuprim_status gpuprim_event_record(gpuprim_queue* queue, gpuprim_event* event, gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    Event& point = usable_event(open, event);
    open.record(point);
    point.recorded = true;
  });
}

gpuprim_status gpuprim_queue_wait_event(gpuprim_queue* queue, gpuprim_event* event, gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) {
    Event& point = usable_event(open, event);
    require(point.recorded, "event has not been recorded, so waiting for it would order nothing");
    open.wait_for(point);
  });
}

gpuprim_status gpuprim_event_synchronize(gpuprim_event* event, gpuprim_error* error) {
  return guarded(error, [&] { finished_event(event, "event"); });
}

gpuprim_status gpuprim_event_elapsed(gpuprim_event* start, gpuprim_event* end, double* microseconds,
                                     gpuprim_error* error) {
  return guarded(error, [&] {
    const Event& first = finished_event(start, "start");
    const Event& last = finished_event(end, "end");
    require(first.context() == last.context(), "start and end belong to different devices or contexts");
    required(microseconds, "microseconds") = last.microseconds_since(first);
  });
}
