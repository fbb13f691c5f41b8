//! What the data port does with buffers.

use crate::bench::*;

fn counting() -> Vec<u32> {
    (100..1124).collect()
}

fn run(code: &str) -> Vec<u32> {
    Bench::new(code).input(&counting()).results()
}

#[test]
fn reads_past_a_surface_give_zero_and_writes_vanish() {
    let short = |code: &str| {
        Bench::new(code)
            .input(&counting())
            .with(|bench| bench.surface = raw_surface(DATA, 8))
            .results()
    };
    assert_eq!(
        short(&format!("send (16|M0) r10:w r1 0xC 0x04205E01\n{STORE}"))[..4],
        [100, 101, 0, 0]
    );
    assert_eq!(short("sends (16|M0) null:w r1 r3 0x8C 0x04025E01")[..3], [DATA, 0, 102]);
}

#[test]
fn channels_come_back_one_after_another() {
    let xz = "send (8|M0) r10 r1 0xC 0x02206A00\n";
    assert_eq!(
        run(&format!("{xz}{STORE}"))[..16],
        [100, 101, 102, 103, 104, 105, 106, 107, 102, 103, 104, 105, 106, 107, 108, 109]
    );
}

#[test]
fn a_narrow_read_leaves_the_rest_of_its_dword_undefined() {
    let value = run(&format!("send (16|M0) r10:w r1 0xA 0x04210100\n{STORE}"))[1];
    assert!(value as u8 == 101 && value >> 8 != 0);
}

#[test]
fn wide_addresses_reach_qwords_and_blocks() {
    let qwords = "shl (8|M0) r4.0<1>:uq r1.0<8;8,1>:ud 1:w
        add (8|M0) r4.0<1>:uq r4.0<4;4,1>:uq r3.0<0;1,0>:uq
        add (8|M0) r4.0<1>:uq r4.0<4;4,1>:uq 64:w\n send (8|M0) r10 r4 0xC 0x042402FF\n";
    let block =
        "(W) add (1|M0) r4.0<1>:uq r3.0<0;1,0>:uq 64:w\n (W) send (8|M0) r10 r4 0xC 0x022D03FF\n";
    for read in [qwords, block] {
        assert_eq!(run(&format!("{read}{STORE}"))[..16], counting()[16..32]);
    }
}

#[test]
fn atomics_return_old_values_and_lose_no_update() {
    let compare_exchange = "mov (16|M0) r20.0<1>:d 102:w
        mov (16|M0) r22.0<1>:d 7:w
        sends (16|M0) r10:w r1 r20 0x10C 0x0420AE00
        add (16|M0) r1.0<1>:d r1.0<8;8,1>:d 64:w\n";
    let results = run(&format!("{compare_exchange}{STORE}"));
    assert_eq!((&results[1..4], &results[17..20]), (&[101, 7, 103][..], &[101, 102, 103][..]));
    let increment = "mov (16|M0) r4.0<1>:d 0:w\n send (16|M0) null:w r4 0xC 0x04008500";
    assert_eq!(Bench::new(increment).threads(5000, 8).results()[0], 5000 * 8 * 16);
}

#[test]
fn a_scratch_write_obeys_the_lanes() {
    let code = "mov (16|M0) r20.0<1>:d 5:w\n (W) sends (16|M0) null:w r0 r20 0x8A 0x020E1002
        cmp (16|M0) (eq)f0.0 null<1>:d r1.0<8;8,1>:d 36:w
        (f0.0) sends (16|M0) null:w r0 r1 0x8A 0x020E1002
        send (16|M0) r10:w r0 0xA 0x022C1002\n";
    assert_eq!(run(&format!("{code}{STORE}"))[8..11], [5, 36, 5]);
}

#[test]
fn local_memory_passes_data_across_a_barrier_and_ignores_high_offset_bits() {
    let code = format!(
        "{LOAD}sends (16|M0) null:w r1 r10 0x8C 0x04025EFE\n{SIGNAL}{WAIT}
        xor (16|M0) r4.0<1>:d r1.0<8;8,1>:d 0x10000040:d
        send (16|M0) r10:w r4 0xC 0x04205EFE\n{STORE}"
    );
    let results = Bench::new(&code).input(&counting()).threads(1, 2).results();
    assert_eq!((results[0], results[16]), (116, 100));
}

#[test]
fn a_descriptor_can_come_from_a0() {
    let code = "(W) mov (1|M0) a0.0<1>:ud 0x04205E00:ud
        add (16|M0) r4.0<1>:d r1.0<8;8,1>:d 8:w
        send (16|M0) r10:w r4 0xC a0.0\n";
    assert_eq!(run(&format!("{code}{STORE}"))[0], 102);
}

#[test]
fn eight_bytes_are_gathered_from_any_address() {
    let code = format!(
        "(W) mov (1|M0) r20.0<1>:uq {:#x}:ud
        (W) send (1|M0) r10 r20 0xC 0x04240CFF\n{STORE}",
        DATA + 3
    );
    assert_eq!(run(&code)[..2], [101 << 8, 102 << 8]);
}

#[test]
fn a_descriptor_is_immediate_even_if_its_register_file_does_not_say_so() {
    const SRC1_FILE: u32 = 3 << (89 - 64);
    let bench = Bench::new(&format!("{LOAD}add (16|M0) r10.0<1>:d r10.0<8;8,1>:d 1:w\n{STORE}"));
    assert_eq!(bench.code[2] & SRC1_FILE, SRC1_FILE);
    assert_eq!(bench.with(|bench| bench.code[2] &= !SRC1_FILE).input(&[7]).results()[0], 8);
}
