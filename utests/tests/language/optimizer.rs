//! The shape of the Gen IR that the front end makes.

use crate::support::Source;
use utests::succeed;

fn gen_ir(body: &str) -> String {
    let source = format!("kernel void k(global int *p, global int *q, int n) {{ {body} }}");
    succeed(&mut Source::new(&source).compile("gen-ir", ""))
}

#[test]
fn unrolling_frees_a_private_array() {
    let ir = gen_ir(
        "int sums[48] = {0};
         for (int i = 0; i < n; i++)
             for (int j = 0; j < 48; j++)
                 sums[j] += p[i] * p[i + j] + (p[j] ^ i) * (sums[47 - j] >> 3);
         for (int j = 0; j < 48; j++)
             q[j] = sums[j];",
    );
    assert!(ir.starts_with("kernel k local 0 private 0"), "{ir}");
}

#[test]
fn a_barrier_is_copied_only_if_every_lane_meets_each_copy() {
    let barriers = |exit: &str| {
        let body =
            format!("for (int i = 0; i < 4; i++) {{ barrier(0); p[i] += n; {exit} q[i]++; }}");
        gen_ir(&body).matches("barrier").count()
    };
    assert_eq!(barriers(""), 4);
    assert_eq!(barriers("if (q[get_local_id(0)]) break;"), 1);
}

#[test]
fn only_pointers_of_unknown_origin_use_whole_addresses() {
    let walk = |start: &str| gen_ir(&format!("for (global int *r = {start}; *r; r += n) *r = 1;"));
    let traced = walk("n > 9 ? p + 1 : p + q[0]");
    assert!(traced.contains("store.arg0") && !traced.contains("i64"), "{traced}");
    assert!(walk("n > 9 ? p : q").contains("store.flat"));
}
