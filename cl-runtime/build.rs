fn main() {
    // Loaders may unload drivers while the driver's threads are still on their way out.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // The ICD loader exports the same names as the driver, and must not stand in for them here.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    println!("cargo::rerun-if-changed=build.rs");
}
