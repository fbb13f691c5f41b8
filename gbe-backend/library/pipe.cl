// Pipes. A kernel has one end of a pipe, and no other kernel uses the pipe while it runs. So the
// far end stands still, a reservation only moves a counter, and a commit has nothing to do.
#include "atomic.h"
#include "sub_group.h"

// `gen_binary::pipe` makes this.
typedef struct {
  uint capacity;
  uint last_place;
  // How many packets each end has ever reserved.
  uint counts[2];
  uint unused[28];
  uchar packets[];
} Pipe;

typedef enum { READING, WRITING } End;

// A number of packets, above the count of the first.
typedef ulong Reservation;
#define NO_RESERVATION ULONG_MAX

HELPER Reservation reserve(global Pipe *ring, End end, uint packets) {
  volatile global uint *own = &ring->counts[end];
  uint limit = end == READING ? ring->counts[WRITING] : ring->counts[READING] + ring->capacity;
  // Single packets need no retries, which thousands of work-items would make for one another. Once
  // one has failed all others do, so the counter is simply put back to the limit.
  if (packets == 1) {
    uint first = gen_atomic_inc((void *)own);
    if ((int)(limit - first) > 0)
      return 1UL << 32 | first;
    gen_atomic_xchg((void *)own, limit);
    return NO_RESERVATION;
  }
  for (uint first = *own; packets <= (uint)MAX((int)(limit - first), 0);) {
    uint seen = gen_atomic_cmpxchg((void *)own, first, first + packets);
    if (seen == first)
      return (ulong)packets << 32 | first;
    first = seen;
  }
  return NO_RESERVATION;
}

HELPER Reservation reserve_for_sub_group(global Pipe *ring, End end, uint packets) {
  Reservation made = gen_lane_id() == 0 ? reserve(ring, end, packets) : 0;
  return gen_shuffle_ulong(made, 0);
}

HELPER Reservation reserve_for_work_group(global Pipe *ring, End end, uint packets) {
  local Reservation *shared = gen_group_scratch();
  if (local_linear_id() == 0)
    *shared = reserve(ring, end, packets);
  group_barrier(CLK_LOCAL_MEM_FENCE);
  Reservation made = *shared;
  group_barrier(CLK_LOCAL_MEM_FENCE);
  return made;
}

HELPER int transfer(global Pipe *ring, End end, Reservation reservation, uint index, void *packet,
                    uint size, uint alignment) {
  if (reservation == NO_RESERVATION || index >= reservation >> 32)
    return -1;
  void *place = &ring->packets[(size_t)(((uint)reservation + index) & ring->last_place) * size];
  void *to = end == READING ? packet : place, *from = end == READING ? place : packet;
  if (alignment % 4 == 0)
    for (uint at = 0; at < size / 4; at++)
      ((uint *)to)[at] = ((uint *)from)[at];
  else
    for (uint at = 0; at < size; at++)
      ((uchar *)to)[at] = ((uchar *)from)[at];
  return 0;
}

// Clang calls these by the same names, and adds a packet's size and alignment.
#define END(verb, suffix, end)                                                                     \
  BUILTIN int __##verb##_pipe_2(global Pipe *p, void *packet, uint size, uint alignment) {         \
    return transfer(p, end, reserve(p, end, 1), 0, packet, size, alignment);                       \
  }                                                                                                \
  BUILTIN int __##verb##_pipe_4(global Pipe *p, Reservation reservation, uint index, void *packet, \
                                  uint size, uint alignment) {                                     \
    return transfer(p, end, reservation, index, packet, size, alignment);                          \
  }                                                                                                \
  RESERVATIONS(, verb, end, reserve)                                                               \
  RESERVATIONS(sub_group_, verb, end, reserve_for_sub_group)                                       \
  RESERVATIONS(work_group_, verb, end, reserve_for_work_group)                                     \
  BUILTIN uint __get_pipe_max_packets_##suffix(global Pipe *p, uint size, uint alignment) {        \
    return p->capacity;                                                                            \
  }                                                                                                \
  BUILTIN uint __get_pipe_num_packets_##suffix(global Pipe *p, uint size, uint alignment) {        \
    volatile global uint *counts = p->counts;                                                      \
    return MIN((uint)MAX((int)(counts[WRITING] - counts[READING]), 0), p->capacity);               \
  }

#define RESERVATIONS(scope, verb, end, how)                                                        \
  BUILTIN Reservation __##scope##reserve_##verb##_pipe(global Pipe *p, uint packets, uint size,    \
                                                    uint alignment) {                              \
    return how(p, end, packets);                                                                   \
  }                                                                                                \
  BUILTIN void __##scope##commit_##verb##_pipe(global Pipe *p, Reservation reservation, uint size, \
                                            uint alignment) {}

END(read, ro, READING)
END(write, wo, WRITING)

BUILTIN bool is_valid_reserve_id(Reservation reservation) { return reservation != NO_RESERVATION; }
BUILTIN Reservation __null_reserve_id(void) { return NO_RESERVATION; }
