// Runs a kernel on the host: one group at a time, each work-item a coroutine that yields at barriers.
//
// Arguments: local size, group count and offset (three numbers each), then the five buffers' sizes.
// The buffers come from standard input, and the first four go to standard output, after what
// the kernel prints.

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

enum { BUFFERS = 5, WRITTEN_BUFFERS = 4, STACK_BYTES = 1 << 20, MIXED_BYTES = 64, SECONDS = 20 };

void host_entry(void **buffers, void *dynamic);

static size_t local_size[3], groups[3], offset[3], group, item;
static void *buffers[BUFFERS], *dynamic;
static ucontext_t scheduler, *items;
// The barrier at which the work-item that last ran is waiting, or null once it has returned.
static void *waiting_at;

static size_t coordinate(size_t linear, const size_t *sizes, unsigned dimension)
{
    for (unsigned d = 0; d < dimension; d++)
        linear /= sizes[d];
    return linear % sizes[dimension];
}

size_t get_local_size(unsigned d) { return local_size[d]; }
size_t get_num_groups(unsigned d) { return groups[d]; }
size_t get_global_offset(unsigned d) { return offset[d]; }
size_t get_global_size(unsigned d) { return groups[d] * local_size[d]; }
size_t get_local_id(unsigned d) { return coordinate(item, local_size, d); }
size_t get_group_id(unsigned d) { return coordinate(group, groups, d); }
size_t get_global_id(unsigned d) { return offset[d] + get_group_id(d) * local_size[d] + get_local_id(d); }

void barrier(unsigned flags)
{
    waiting_at = __builtin_return_address(0);
    swapcontext(&items[item], &scheduler);
}

static void work_item(void)
{
    host_entry(buffers, dynamic);
    waiting_at = NULL;
}

static void run_group(size_t size, char *stacks)
{
    for (item = 0; item < size; item++) {
        getcontext(&items[item]);
        items[item].uc_stack = (stack_t){.ss_sp = stacks + item * STACK_BYTES, .ss_size = STACK_BYTES};
        items[item].uc_link = &scheduler;
        makecontext(&items[item], work_item, 0);
    }
    do {
        for (item = 0; item < size; item++) {
            void *previous = waiting_at;
            swapcontext(&scheduler, &items[item]);
            if (item > 0 && waiting_at != previous) {
                fprintf(stderr, "the work-items of group %zu do not all reach the same barrier\n", group);
                exit(1);
            }
        }
    } while (waiting_at);
}

int main(int argc, char **argv)
{
    alarm(SECONDS);
    size_t bytes[BUFFERS];
    for (int d = 0; d < 3; d++) {
        local_size[d] = atol(argv[1 + d]);
        groups[d] = atol(argv[4 + d]);
        offset[d] = atol(argv[7 + d]);
    }
    for (int n = 0; n < BUFFERS; n++) {
        bytes[n] = atol(argv[10 + n]);
        buffers[n] = malloc(bytes[n]);
        if (fread(buffers[n], bytes[n], 1, stdin) != 1)
            return 1;
    }

    size_t size = local_size[0] * local_size[1] * local_size[2];
    char *stacks = malloc(size * STACK_BYTES);
    items = calloc(size, sizeof *items);
    dynamic = malloc(size * MIXED_BYTES);
    for (group = 0; group < groups[0] * groups[1] * groups[2]; group++)
        run_group(size, stacks);

    for (int n = 0; n < WRITTEN_BUFFERS; n++)
        fwrite(buffers[n], bytes[n], 1, stdout);
    return 0;
}
