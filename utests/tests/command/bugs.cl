// With -DBUG=1 each kernel has the bug that a comment names: its kind, variable and index, of
// which `*` is any. With -DBUG=0 none has one.
// All run 128 work-items in groups of 32. `in` is read-only and counts up, `out` holds zeros,
// nothing has written `fresh`, each has 128 elements, and `shared` has 32.
#define KERNEL(name)                                                                               \
  kernel void name(global int *in, global int *out, global int *fresh, local int *shared, int n)
#if BUG
#define PICK(wrong, right) wrong
#else
#define PICK(wrong, right) right
#endif
#define I ((int)get_global_id(0))
#define L ((int)get_local_id(0))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)

typedef struct {
  char tag;
  int value;
} Padded;
constant int squares[4] = {0, 1, 4, 9};

KERNEL(past_the_end) {
  if (PICK(I <= n, I < n - 1))
    out[I + 1] = I; // out-of-bounds out 128
}

KERNEL(before_the_start) {
  out[I] = in[PICK(I - 1, max(I - 1, 0))]; // out-of-bounds in -1
}

KERNEL(wide_load) {
  out[I] = vload4(0, in + min(I, n - PICK(3, 4))).x; // out-of-bounds in 128
}

KERNEL(chosen_buffer) {
  global int *from = I == 5 ? in : out;
  out[I] = from[I == 5 ? n - PICK(0, 1) : I]; // out-of-bounds in 128
}

KERNEL(walking_pointer) {
  int sum = 0;
  for (global int *p = in; PICK(p <= in + n, p < in + n); p++)
    sum += *p; // out-of-bounds in 128
  out[I] = sum;
}

int neighbour(local int *row, int place) {
  return row[place + 1]; // out-of-bounds shared 32
}

KERNEL(local_argument) {
  shared[L] = I;
  WAIT;
  out[I] = neighbour(shared, PICK(L, L - 1));
}

KERNEL(local_tile) {
  local short tile[4][8], other[64];
  other[L] = tile[L / 8][L % 8] = L;
  WAIT;
  out[I] = tile[L / 8 + PICK(L / 31, 0)][0] + other[L]; // out-of-bounds tile 32
}

KERNEL(private_by_constant) {
  int few[4] = {I, 1, 2, 3};
  int last = PICK(4, 3);
  out[I] = few[last]; // out-of-bounds few 4
}

KERNEL(constant_table) {
  out[I] = squares[I % PICK(5, 4)]; // out-of-bounds squares 4
}

KERNEL(atomic_bin) {
  atomic_inc(&out[in[I] + PICK(1, 0)]); // out-of-bounds out 128
}

KERNEL(written_input) {
  PICK(in, out)[I] = 1; // read-only in *
}

KERNEL(lanes_of_one_thread) {
  shared[L] = I;
  PICK(, WAIT);
  out[I] = shared[L ^ 1]; // race shared *
}

KERNEL(next_round) {
  for (int round = 0; round < 3; round++) {
    shared[L] = round + I; // race shared *
    WAIT;
    out[I] += shared[31 - L];
    PICK(, WAIT);
  }
}

KERNEL(first_reader_writes) {
  if (L == 0)
    shared[0] = 1;
  WAIT;
  out[I] = shared[0];
  PICK(, WAIT);
  if (L == 0)
    shared[0] = 2; // race shared 0
}

KERNEL(warp_synchronous) {
  volatile local int *sums = shared;
  sums[L] = I;
  WAIT;
  for (int half_of = 2; half_of > 0; half_of /= 2) {
    if (L < half_of)
      sums[L] += sums[L + half_of]; // race shared 1
    PICK(, WAIT);
  }
}

KERNEL(wrong_fence) {
  fresh[I] = I;
  barrier(PICK(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
  out[I] = fresh[I ^ 1]; // race fresh *
}

KERNEL(between_groups) {
  if (L == 0)
    out[PICK(0, I)] = I; // race out 0
}

KERNEL(flag_of_one_value) {
  out[3] = PICK(I % 2, 1); // race out 3
}

KERNEL(bytes_of_one_dword) {
  ((global char *)out)[PICK(I / 2, I)] = I; // race out *
}

KERNEL(bins_not_cleared_yet) {
  shared[L] = 0;
  PICK(, WAIT);
  atomic_inc(&shared[in[I] % 7]); // race shared *
}

KERNEL(unset_on_one_path) {
  int sign;
  if (PICK(in[I] > 0, in[I] >= 0))
    sign = 1;
  if (sign > 0) // uninitialised sign 0
    out[I] = 1;
}

KERNEL(unset_element) {
  float weights[8];
  for (int k = 0; k < n / 16 - PICK(1, 0); k++)
    weights[k] = k;
  out[I] = exp(weights[I % 8]); // uninitialised weights 7
}

KERNEL(unset_index) {
  int place PICK(, = I);
  out[I] = in[place & 7]; // uninitialised place 0
}

KERNEL(unset_lane) {
  int4 four;
  four.xyz = (int3)(I);
  shared[L] = (four * 2).PICK(w, z);
  WAIT;
  out[I] = shared[L ^ 1]; // uninitialised four 0
}

KERNEL(unset_counter) {
  local int count;
  if (PICK(0, L == 0))
    count = 0;
  WAIT;
  atomic_inc(&count); // uninitialised count 0
}

KERNEL(unset_buffer) {
  fresh[I] PICK(+=, =) in[I]; // uninitialised fresh *
}

KERNEL(rounds_differ) {
  for (int round = 0; round < PICK(1 + L % 2, 2); round++)
    WAIT; // barrier - -
}

KERNEL(early_return) {
  if (PICK(L == 30, n == 0))
    return;
  WAIT; // barrier - -
  out[I] = 1;
}

KERNEL(misaligned) {
  out[I] = (*(global int4 *)(in + PICK(I % 2, 4))).x; // misaligned in 1
}

// The rest look suspicious, and are right.

KERNEL(copies_of_unset_bytes) {
  Padded own;
  own.tag = 1;
  own.value = I;
  if (I < n / 2)
    ((global Padded *)out)[I] = own;
  shared[L] = fresh[I];
  WAIT;
  fresh[I] = shared[L];
}

KERNEL(unset_but_unused) {
  if (L < 16)
    shared[L] = L;
  WAIT;
  int maybe = shared[L];
  float cosine;
  float sine = sincos((float)L, &cosine);
  out[I] = select(0, maybe + 1, L < 16) + (maybe & -(L < 16)) + (int)(sine + cosine);
}

KERNEL(union_by_bytes) {
  union {
    uchar bytes[4];
    int whole;
  } mixed;
  mixed.bytes[0] = mixed.bytes[1] = mixed.bytes[2] = mixed.bytes[3] = I;
  out[I] = mixed.whole;
}

KERNEL(under_a_lock) {
  for (bool is_done = false; !is_done;)
    if (atomic_cmpxchg(&out[0], 0, 1) == 0) {
      out[1] += I;
      mem_fence(CLK_GLOBAL_MEM_FENCE);
      atomic_xchg(&out[0], 0);
      is_done = true;
    }
}

KERNEL(sum_by_exchanges) {
  volatile global int *sum = out;
  int seen;
  do
    seen = *sum;
  while (atomic_cmpxchg(sum, seen, seen + I) != seen);
}

KERNEL(copied_by_the_group) {
  event_t copy = async_work_group_copy(shared, in + I - L, 32, 0);
  wait_group_events(1, &copy);
  out[I] = shared[31 - L];
}

KERNEL(within_a_sub_group) {
  shared[L] = I;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[I] = shared[L ^ 1];
}
