//! Where work-items and memory are: what compiled code and the threads that run it agree on.

pub mod memory_map;
pub mod objects;
pub mod partition;
pub mod statics;
