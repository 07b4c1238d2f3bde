#include "boundary.hpp"

using namespace gpuprim;
using namespace gpuprim::capi;

gpuprim_status gpuprim_capture_begin(gpuprim_queue* queue, gpuprim_error* error) {
  return use_queue(queue, error, [](Queue& open) { open.begin_capture(); });
}

gpuprim_status gpuprim_capture_end(gpuprim_queue* queue, gpuprim_graph** graph, gpuprim_error* error) {
  return with_queue(queue, error, [&](Queue& open) {
    gpuprim_graph*& result = required(graph, "graph");
    result = reinterpret_cast<gpuprim_graph*>(open.end_capture().release());
  });
}

gpuprim_status gpuprim_graph_launch(gpuprim_queue* queue, gpuprim_graph* graph, gpuprim_error* error) {
  return use_queue(queue, error, [&](Queue& open) { open.launch_graph(unwrap<Graph>(graph, "graph")); });
}

void gpuprim_graph_destroy(gpuprim_graph* graph) { delete reinterpret_cast<Graph*>(graph); }
