//! The compiler executable: OpenCL C through LLVM to Gen code.
