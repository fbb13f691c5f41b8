// Device-side enqueue. A kernel writes a record of each command, and the driver runs them once the
// kernel has ended. `gen_binary::enqueue` has the same structures.
#include "atomic.h"

#define EVENTS 16384
#define BLOCK_LANES 16
#define MAX_GROUP_SIZE 256
#define MAX_LOCAL_BYTES 65536
#define MARKER UINT_MAX

typedef struct {
  uint references;
  int status;
  global ulong *capture;
  ulong times[2];
} Event;

typedef struct {
  ulong default_queue;
  uint explains_failures;
  // The bytes of the commands that have not run, and of the records that are here.
  uint charged, written;
  // Places in the ring of free events.
  uint next_free, free_end;
  uint unused;
  uint free[EVENTS];
  Event events[EVENTS];
  uint records[];
} Mailbox;

typedef struct {
  uint bytes, sender, block, event;
  uint waits, local_arguments, captured_bytes;
  uint dimensions, offset[3], global_size[3], local_size[3];
  uint rest[];
} Record;

// A queue is its size in the low dword, and an event its number from 1.
typedef global void *Handle;
#define NO_EVENT ((Handle)ULONG_MAX)

ulong gen_mailbox(void) PURE("mailbox");
uint gen_sender(void) PURE("sender");

HELPER global Mailbox *mailbox(void) { return (global Mailbox *)gen_mailbox(); }

HELPER bool is_event(Handle event) { return (ulong)event - 1 < EVENTS; }
HELPER global Event *event_at(Handle event) { return &mailbox()->events[(uint)(ulong)event - 1]; }

HELPER Handle new_event(void) {
  global Mailbox *box = mailbox();
  uint place = gen_atomic_inc((void *)&box->next_free);
  if ((int)(box->free_end - place) <= 0)
    return NO_EVENT;
  Handle event = (Handle)(ulong)box->free[place % EVENTS];
  event_at(event)->references = 1;
  event_at(event)->status = CL_SUBMITTED;
  event_at(event)->capture = 0;
  return event;
}

typedef struct {
  uint number;
  const void *captured;
  uint bytes, alignment;
  uint local_arguments;
  const private size_t *local_bytes;
} Block;

HELPER int check_launch(const private ndrange_t *range, Block block) {
  if (range->workDimension - 1 >= 3)
    return CLK_INVALID_NDRANGE;
  size_t items = 1;
  for (uint axis = 0; axis < 3; axis++) {
    size_t size = range->globalWorkSize[axis], offset = range->globalWorkOffset[axis];
    if (axis >= range->workDimension)
      continue;
    if ((size | offset | size + offset) > UINT_MAX || range->localWorkSize[axis] > MAX_GROUP_SIZE ||
        !range->localWorkSize[axis] != !range->localWorkSize[0])
      return CLK_INVALID_NDRANGE;
    items *= range->localWorkSize[axis];
  }
  if (items > MAX_GROUP_SIZE)
    return CLK_INVALID_NDRANGE;
  size_t local_bytes = 0;
  for (uint at = 0; at < block.local_arguments; at++) {
    if (block.local_bytes[at] == 0)
      return CLK_INVALID_ARG_SIZE;
    local_bytes += MIN(block.local_bytes[at], MAX_LOCAL_BYTES + 1UL) + 15 & -16UL;
  }
  return local_bytes > MAX_LOCAL_BYTES ? CLK_OUT_OF_RESOURCES : CLK_SUCCESS;
}

HELPER void describe(global Record *record, const private ndrange_t *range, Block block) {
  record->dimensions = range->workDimension;
  for (uint axis = 0; axis < 3; axis++) {
    record->offset[axis] = range->globalWorkOffset[axis];
    record->global_size[axis] = range->globalWorkSize[axis];
    record->local_size[axis] = range->localWorkSize[axis];
  }
  global uint *rest = record->rest;
  for (uint at = 0; at < block.local_arguments; at++)
    *rest++ = block.local_bytes[at];
  uint words = block.alignment % 4 == 0 ? block.bytes / 4 : 0;
  for (uint at = 0; at < words; at++)
    rest[at] = ((const uint *)block.captured)[at];
  for (uint at = 4 * words; at < block.bytes; at++)
    ((global uchar *)rest)[at] = ((const uchar *)block.captured)[at];
}

HELPER int post(Handle queue, const private ndrange_t *range, uint waits, const Handle *wait_list,
                Handle *made, Block block) {
  global Mailbox *box = mailbox();
  if (!queue)
    return CLK_INVALID_QUEUE;
  int status = block.number == MARKER ? CLK_SUCCESS : check_launch(range, block);
  if (status != CLK_SUCCESS)
    return status;
  if (!waits != !wait_list || waits > EVENTS || (block.number == MARKER && !waits))
    return CLK_INVALID_EVENT_WAIT_LIST;
  for (uint at = 0; at < waits; at++)
    if (!is_event(wait_list[at]))
      return CLK_INVALID_EVENT_WAIT_LIST;

  uint words = block.local_arguments + (block.bytes + 3) / 4;
  uint bytes = sizeof(Record) + 4 * (words + waits);
  bool fits = gen_atomic_add((void *)&box->charged, bytes) + (ulong)bytes <= (uint)(ulong)queue;
  Handle event = fits && made ? new_event() : 0;
  if (!fits || event == NO_EVENT) {
    gen_atomic_add((void *)&box->charged, -bytes);
    return fits ? CLK_EVENT_ALLOCATION_FAILURE : CLK_DEVICE_QUEUE_FULL;
  }
  uint start = gen_atomic_add((void *)&box->written, bytes);
  global Record *record = (global Record *)&box->records[start / 4];
  record->bytes = bytes;
  record->sender = gen_sender();
  record->block = block.number;
  record->event = (ulong)event;
  record->waits = waits;
  record->local_arguments = block.local_arguments;
  record->captured_bytes = block.bytes;
  if (block.number != MARKER)
    describe(record, range, block);
  for (uint at = 0; at < waits; at++)
    record->rest[words + at] = (ulong)wait_list[at];
  if (made)
    *made = event;
  return CLK_SUCCESS;
}

// The specification tells the failures apart only under -g.
HELPER int reported(int status) {
  return status == CLK_SUCCESS || mailbox()->explains_failures ? status : CLK_ENQUEUE_FAILURE;
}

// A child starts after its parent has ended, which meets all three flags. `number` is the block's.
BUILTIN int __enqueue_kernel_sized(Handle queue, int flags, const private ndrange_t *range,
                                   uint waits, const Handle *wait_list, Handle *made,
                                   const void *number, const void *captured, uint bytes,
                                   uint alignment, uint locals, const private size_t *local_bytes) {
  Block block = {(ulong)number, captured, bytes, alignment, locals, local_bytes};
  return reported(post(queue, range, waits, wait_list, made, block));
}

// Clang calls these four by the same names. Its blocks start with their size.
BUILTIN int __enqueue_kernel_events_varargs(Handle queue, int flags, const private ndrange_t *range,
                                            uint waits, const Handle *wait_list, Handle *made,
                                            const void *number, const uint *captured, uint locals,
                                            const private size_t *local_bytes) {
  return __enqueue_kernel_sized(queue, flags, range, waits, wait_list, made, number, captured,
                                *captured, 4, locals, local_bytes);
}

BUILTIN int __enqueue_kernel_basic_events(Handle queue, int flags, const private ndrange_t *range,
                                          uint waits, const Handle *wait_list, Handle *made,
                                          const void *number, const uint *captured) {
  return __enqueue_kernel_events_varargs(queue, flags, range, waits, wait_list, made, number,
                                         captured, 0, 0);
}

BUILTIN int __enqueue_kernel_varargs(Handle queue, int flags, const private ndrange_t *range,
                                     const void *number, const uint *captured, uint locals,
                                     const private size_t *local_bytes) {
  return __enqueue_kernel_events_varargs(queue, flags, range, 0, 0, 0, number, captured, locals,
                                         local_bytes);
}

BUILTIN int __enqueue_kernel_basic(Handle queue, int flags, const private ndrange_t *range,
                                   const void *number, const uint *captured) {
  return __enqueue_kernel_varargs(queue, flags, range, number, captured, 0, 0);
}

BUILTIN int enqueue_marker(Handle queue, uint waits, const Handle *wait_list, Handle *made) {
  return reported(post(queue, 0, waits, wait_list, made, (Block){MARKER}));
}

BUILTIN Handle get_default_queue(void) { return (Handle)mailbox()->default_queue; }

HELPER uint group_items(const private ndrange_t *range) {
  uint items = 1;
  for (uint axis = 0; axis < 3; axis++)
    if (axis < range->workDimension)
      items *= range->localWorkSize[axis] ?: MIN(range->globalWorkSize[axis], (size_t)MAX_GROUP_SIZE);
  return MIN(items, (uint)MAX_GROUP_SIZE);
}

BUILTIN uint __get_kernel_work_group_size_impl(const void *number, const void *captured) {
  return MAX_GROUP_SIZE;
}

BUILTIN uint __get_kernel_preferred_work_group_size_multiple_impl(const void *number,
                                                                  const void *captured) {
  return BLOCK_LANES;
}

BUILTIN uint __get_kernel_max_sub_group_size_for_ndrange_impl(const private ndrange_t *range,
                                                              const void *number,
                                                              const void *captured) {
  return BLOCK_LANES;
}

BUILTIN uint __get_kernel_sub_group_count_for_ndrange_impl(const private ndrange_t *range,
                                                           const void *number,
                                                           const void *captured) {
  return (group_items(range) + BLOCK_LANES - 1) / BLOCK_LANES;
}

BUILTIN Handle create_user_event(void) { return new_event(); }
BUILTIN bool is_valid_event(Handle event) { return is_event(event); }

BUILTIN void retain_event(Handle event) {
  if (is_event(event))
    gen_atomic_inc((void *)&event_at(event)->references);
}

BUILTIN void release_event(Handle event) {
  if (is_event(event))
    gen_atomic_add((void *)&event_at(event)->references, -1u);
}

BUILTIN void set_user_event_status(Handle event, int status) {
  if (is_event(event))
    event_at(event)->status = status;
}

// For an event that has not completed, the driver writes the times later.
BUILTIN void capture_event_profiling_info(Handle event, int name, global ulong *times) {
  if (!is_event(event))
    return;
  if (event_at(event)->status != CL_COMPLETE) {
    event_at(event)->capture = times;
    return;
  }
  times[0] = event_at(event)->times[0];
  times[1] = event_at(event)->times[1];
}

BUILTIN ndrange_t ndrange_1D(size_t offset, size_t size, size_t group) {
  return (ndrange_t){1, {offset}, {size}, {group}};
}
BUILTIN ndrange_t ndrange_1D(size_t size, size_t group) { return (ndrange_t){1, {}, {size}, {group}}; }
BUILTIN ndrange_t ndrange_1D(size_t size) { return (ndrange_t){1, {}, {size}}; }

#define SIDES_2(sides) {sides[0], sides[1]}
#define SIDES_3(sides) {sides[0], sides[1], sides[2]}
#define RANGES(n, Sides)                                                                           \
  BUILTIN ndrange_t ndrange_##n##D(Sides offset, Sides size, Sides group) {                        \
    return (ndrange_t){n, SIDES_##n(offset), SIDES_##n(size), SIDES_##n(group)};                   \
  }                                                                                                \
  BUILTIN ndrange_t ndrange_##n##D(Sides size, Sides group) {                                      \
    return (ndrange_t){n, {}, SIDES_##n(size), SIDES_##n(group)};                                  \
  }                                                                                                \
  BUILTIN ndrange_t ndrange_##n##D(Sides size) { return (ndrange_t){n, {}, SIDES_##n(size)}; }

RANGES(2, const private size_t *)
RANGES(3, const private size_t *)
