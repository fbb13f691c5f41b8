//! Locks that the lanes of one thread contend for.

use utests::*;

const ITEMS: usize = 40;
const GROUP: usize = 20;

const HELPERS: &str = "
    #define TRY(lock) (atomic_cmpxchg(lock, 0, 1) == 0)
    #define OPEN(lock) (mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), atomic_xchg(lock, 0))
    #define C11(word) ((volatile SPACE atomic_int *)(word))
    #define ORDER(order) memory_order_##order, memory_scope_device
    bool attempt(volatile SPACE int *w) { if (!TRY(w)) return false; w[3]++; OPEN(w); return true; }
    __attribute__((noinline)) void take(volatile SPACE int *lock) { while (atomic_xchg(lock, 1)); }";

/// Each adds 1 to `w[3]`, under locks in the words before it.
const IDIOMS: [&str; 13] = [
    "for (bool held = false; !held;) { held = TRY(w); if (held) w[3]++, OPEN(w); }",
    "bool waits = true; do { if (!atomic_xchg(w, 1)) { w[3]++; OPEN(w); waits = false; } } while (waits);",
    "int turn = atomic_inc(w); while (turn >= 0) if (w[1] == turn) w[3]++, w[1] = turn + 1, turn = -1;",
    "while (!attempt(w));",
    "for (int state = 0; state != 2;)
         switch (state) { case 0: state = TRY(w); break; case 1: w[3]++; OPEN(w); state = 2; }",
    "for (bool done = false; !done;) {
         int version = *w & ~1;
         if (atomic_cmpxchg(w, version, version + 1) == version) w[3]++, atomic_inc(w), done = true;
     }",
    "for (int left = 2; left;) { if (!TRY(w)) continue; w[3] += --left; OPEN(w); }",
    "for (;;) if (TRY(w)) { w[3]++; OPEN(w); break; }",
    "take(w + which); w[3]++; OPEN(w + which);",
    "take(w); take(w + 1); w[3]++; OPEN(w + 1); OPEN(w);",
    "for (int n = 0; n < 2 + which; n++) { do while (*w); while (!TRY(w)); w[3] += n; OPEN(w); }",
    "for (bool done = false; !done;) {
         int free = 0;
         if (atomic_compare_exchange_strong_explicit(C11(w), &free, 1, memory_order_acquire, ORDER(relaxed)))
             w[3]++, atomic_store_explicit(C11(w), 0, ORDER(release)), done = true;
     }",
    "volatile SPACE atomic_flag *flag = (volatile SPACE atomic_flag *)w;
     while (atomic_flag_test_and_set_explicit(flag, ORDER(acquire)));
     w[3]++;
     atomic_flag_clear_explicit(flag, ORDER(release));",
];

fn source(space: &str) -> String {
    let (start, end) = match space {
        "global" => ("volatile global int *w = words;", ""),
        _ => (
            "volatile local int w[4];
             if (get_local_id(0) < 4) w[get_local_id(0)] = 0;
             barrier(CLK_LOCAL_MEM_FENCE);",
            "barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0) == 0) atomic_add(words + 3, w[3]);",
        ),
    };
    let kernel = |(index, idiom)| {
        format!(
            "kernel void k{index}(global int *words, int which) {{ {start} {{ {idiom} }} {end} }}\n"
        )
    };
    let kernels: String = IDIOMS.iter().enumerate().map(kernel).collect();
    format!("#define SPACE {space}\n{HELPERS}\n{kernels}")
}

#[test]
fn every_work_item_gets_its_turn() {
    for space in ["global", "local"] {
        for options in ["", "-cl-opt-disable", "-cruller-simd=8 -cruller-software-masks"] {
            let program =
                device().build(&source(space), &format!("-cl-std=CL3.0 {options}")).unwrap();
            for (index, idiom) in IDIOMS.iter().enumerate() {
                let words = buffer(&[0; 4]);
                let kernel = program.kernel(&format!("k{index}"));
                let outcome = kernel.unwrap().run(&[&words, &0], &[ITEMS], &[GROUP]);
                let count = outcome.map(|()| read(&words)[3]).map_err(|error| error.to_string());
                assert_eq!(count, Ok(ITEMS as i32), "{space} {options}: {idiom}");
            }
        }
    }
}
