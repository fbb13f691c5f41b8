//! Pointers that the kernel, and not the driver, gives their values.

use crate::support::*;

/// The constants hold a pointer at every alignment.
fn follow_packed_pointers() {
    let source = "constant int values[] = {10, 11, 12, 13};
        struct __attribute__((packed)) entry { char tag; constant int *end; };
        constant struct entry entries[] =
            {{1, values + 1}, {2, values + 2}, {3, values + 3}, {4, values + 4}, {5, 0}};
        kernel void k(global int *x) {
            struct entry copy = entries[get_global_id(0)];
            x[get_global_id(0)] = copy.end ? 100 * copy.tag + copy.end[-1] + 1000 * (copy.end - values) : -1;
        }";
    let program = build(source, "");
    // Each round has other neighbours, so the kernel has cause to move things.
    for round in 1..6 {
        let memory = buffer(&vec![0; round << 16]);
        run(&program, "k", &[&memory], &[5], &[]);
        assert_eq!(read(&memory)[..5], [1110, 2211, 3312, 4413, -1]);
    }
}

#[test]
fn pointers_in_packed_constants_lead_to_their_targets() {
    let test = isolated(follow_packed_pointers);
    for gpu in ["ivb", "hsw", "skl"] {
        test.run(&["--gpu", gpu]);
    }
}

#[test]
fn cherry_trail_works_without_an_address_space_of_its_own() {
    let test = isolated(|| {
        follow_packed_pointers();
        for probe in workloads::PROBES {
            probe.run(&device(), "").unwrap_or_else(|error| panic!("{}: {error:#}", probe.name));
        }
        let name = CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE;
        let variable_bytes: usize = query!(clGetDeviceInfo(device().id(), name));
        assert_eq!(variable_bytes, 0);
    });
    test.run(&["--gpu", "chv", "--linux", "5.6"]);
}
