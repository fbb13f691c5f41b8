//! A simulated GPU behind the i915 interface.
