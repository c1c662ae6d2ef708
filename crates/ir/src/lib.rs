//! SSA for one work-item: lowering, analyses and transformations.
