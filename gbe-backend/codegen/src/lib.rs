//! Gen IR, its optimiser and the code generator.
