//! What the host's processor can do.

/// With FMA, and with POPCNT, which every such processor has.
#[cfg(target_arch = "x86_64")]
pub fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
}
