// Work-item functions, barriers and fences.
#include "work_item.h"

uint gen_work_dimensions(void) PURE("work_dimensions");

HELPER uint group_start(uint d) { return group_id(d) * enqueued_local_size(d); }

BUILTIN uint get_work_dim(void) { return gen_work_dimensions(); }
BUILTIN size_t get_local_id(uint d) { return local_id(d); }
BUILTIN size_t get_group_id(uint d) { return group_id(d); }
BUILTIN size_t get_global_offset(uint d) { return global_offset(d); }
BUILTIN size_t get_global_size(uint d) { return global_size(d); }
BUILTIN size_t get_local_size(uint d) { return local_size(d); }
BUILTIN size_t get_enqueued_local_size(uint d) { return enqueued_local_size(d); }
BUILTIN size_t get_num_groups(uint d) { return group_count(d); }
BUILTIN size_t get_global_id(uint d) { return group_start(d) + global_offset(d) + local_id(d); }
BUILTIN size_t get_local_linear_id(void) { return local_linear_id(); }

BUILTIN size_t get_global_linear_id(void) {
  size_t x = group_start(0) + local_id(0), y = group_start(1) + local_id(1);
  size_t z = group_start(2) + local_id(2);
  return (z * global_size(1) + y) * global_size(0) + x;
}

BUILTIN void barrier(uint flags) { group_barrier(flags); }
BUILTIN void work_group_barrier(uint flags) { group_barrier(flags); }
BUILTIN void work_group_barrier(uint flags, int scope) { group_barrier(flags); }
BUILTIN void mem_fence(uint flags) { fence(flags); }
BUILTIN void read_mem_fence(uint flags) { fence(flags); }
BUILTIN void write_mem_fence(uint flags) { fence(flags); }
