//! `cruller demo`.

use crate::desk::Desk;
use utests::succeed;

#[test]
fn the_demo_finds_or_simulates_a_gpu_by_itself() {
    let desk = Desk::with_source("");
    let printed =
        succeed(desk.cruller("demo").env_remove("LD_PRELOAD").env_remove("OCL_ICD_VENDORS"));
    assert_eq!(printed.contains("is simulated"), !printed.contains("on a real"), "{printed}");
    assert_eq!(printed.matches("  right  ").count(), workloads::WORKLOADS.len(), "{printed}");
    assert!(desk.read("mandelbrot.png").starts_with(b"\x89PNG"));
}
