//! Divides a launch into work-groups, and a work-group into gangs.

use clarify_launch::Range;

use crate::is_gang_width;

/// About how many work-items go into a group when the choice is ours.
pub const PREFERRED_GROUP: u64 = 256;
/// The most for a kernel that cannot tell: fewer groups cost less, until they no longer keep every thread busy.
const LARGEST_INVISIBLE_GROUP: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// A gang holds neighbours in the first dimension only, so that the other ids are uniform.
    Rows,
    /// A gang holds consecutive linear ids. For groups whose rows are too short to fill one.
    Linear,
}

/// How the work-items of a group fill its gangs. Code is compiled for one arrangement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub width: u32,
    pub order: Order,
    /// No gang has an unused lane.
    pub full: bool,
    /// The size of every group, if the code may rely on it.
    pub size: Option<[u64; 3]>,
    /// Each group is one row. Loops over the other dimensions would take LLVM a fifth of a small kernel's time.
    pub is_flat: bool,
    /// Each gang is one sub-group.
    pub is_sub_group: bool,
}

impl Arrangement {
    pub fn gangs_in(&self, size: [u64; 3]) -> u64 {
        match self.order {
            Order::Rows => size[0].div_ceil(self.width.into()) * size[1] * size[2],
            Order::Linear => size.iter().product::<u64>().div_ceil(self.width.into()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Partition {
    /// The last group in a dimension is smaller if this does not divide the global size.
    pub size: [u64; 3],
    pub groups: [u64; 3],
    pub arrangement: Arrangement,
}

impl Partition {
    /// A kernel that does not see its groups (no local memory, barrier or question about them) gets those that suit
    /// the machine, whatever the program asked for.
    pub fn new(range: &Range, sees_groups: bool, width: u32, threads: u32) -> Partition {
        let size = match range.local {
            _ if !sees_groups => invisible_size(range.global, width.into(), threads.into()),
            Some(local) => local,
            None => dividing_size(range.global, width.into(), PREFERRED_GROUP),
        };
        Partition::arranged(range, size, arrange(size, sees_groups, width), sees_groups)
    }

    /// Each gang is one sub-group: the next `width` linear local ids.
    pub fn in_sub_groups(range: &Range, width: u32) -> Partition {
        let size = range.local.unwrap_or_else(|| dividing_size(range.global, width.into(), PREFERRED_GROUP));
        let fills = |items: u64| items.is_multiple_of(width.into());
        let (order, full) = match size {
            [row, 1, 1] => (Order::Rows, fills(row)),
            [row, ..] if fills(row) && fills(range.global[0]) => (Order::Rows, true),
            _ => (Order::Linear, fills(size.iter().product())),
        };
        Partition::arranged(
            range,
            size,
            Arrangement { width, order, full, size: None, is_flat: false, is_sub_group: true },
            true,
        )
    }

    /// `arrangement` is that of the groups that have the whole size.
    fn arranged(range: &Range, size: [u64; 3], mut arrangement: Arrangement, sees_groups: bool) -> Partition {
        let uniform = (0..3).all(|d| range.global[d].is_multiple_of(size[d]));
        arrangement.full &= match arrangement.order {
            Order::Rows => range.global[0].is_multiple_of(arrangement.width.into()),
            Order::Linear => uniform,
        };
        arrangement.is_flat = size[1..] == [1, 1];
        arrangement.size = (sees_groups && uniform).then_some(size);
        Partition { size, groups: std::array::from_fn(|d| range.global[d].div_ceil(size[d])), arrangement }
    }

    /// With an arrangement that also serves groups of other sizes.
    pub fn for_any_size(self, width: u32) -> Partition {
        Partition { arrangement: Arrangement { width, full: false, size: None, ..self.arrangement }, ..self }
    }

    /// Whether gangs so many times as wide would be as well filled.
    pub fn has_room_for(&self, times: u32, range: &Range) -> bool {
        let Arrangement { width, order, full, is_sub_group, .. } = self.arrangement;
        let fills = |items: u64| items.is_multiple_of(u64::from(times * width));
        let rows_suit = if full {
            fills(self.size[0]) && fills(range.global[0])
        } else {
            self.size[0] >= 4 * u64::from(times * width)
        };
        order == Order::Rows && !is_sub_group && rows_suit && is_gang_width(times * width)
    }

    /// The size of one group.
    pub fn size_of(&self, group: [u64; 3], range: &Range) -> [u64; 3] {
        std::array::from_fn(|d| self.size[d].min(range.global[d] - group[d] * self.size[d]))
    }
}

fn arrange(size: [u64; 3], sees_groups: bool, full_width: u32) -> Arrangement {
    let (row, total) = (size[0], size.iter().product::<u64>());
    let half = full_width / 2;
    let (order, width) = if total == row && sees_groups {
        (Order::Rows, full_width.min(row.next_power_of_two() as u32))
    } else if total == row || row > half.into() {
        (Order::Rows, full_width)
    } else if row == u64::from(half) && half >= 8 {
        // Half a vector of consecutive addresses beats a whole one of scattered ones.
        (Order::Rows, half)
    } else {
        (Order::Linear, full_width)
    };
    let filled = if order == Order::Rows { row } else { total };
    Arrangement {
        width,
        order,
        full: filled.is_multiple_of(width.into()),
        size: None,
        is_flat: false,
        is_sub_group: false,
    }
}

fn invisible_size(global: [u64; 3], width: u64, threads: u64) -> [u64; 3] {
    let total = global.iter().fold(1u64, |product, &size| product.saturating_mul(size));
    let mut room = (total / (threads * 16)).clamp(width, LARGEST_INVISIBLE_GROUP).next_power_of_two();
    global.map(|extent| {
        let size = extent.clamp(1, room);
        room /= size;
        size
    })
}

/// Every size divides the global one, as a program that looks at its groups may assume.
pub fn dividing_size(global: [u64; 3], width: u64, mut room: u64) -> [u64; 3] {
    global.map(|extent| {
        let divisors = (1..=room).filter(|&size| extent.is_multiple_of(size));
        let size = divisors.max_by_key(|&size| (size.is_multiple_of(width), size)).unwrap_or(1);
        room /= size;
        size
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partition(global: [u64; 3], local: Option<[u64; 3]>, sees_groups: bool) -> Partition {
        Partition::new(&Range { dimensions: 3, offset: [0; 3], global, local }, sees_groups, 16, 2)
    }

    #[test]
    fn a_kernel_blind_to_its_groups_fills_gangs_whatever_the_local_size() {
        let chosen = partition([1_000_003, 1, 1], Some([1, 1, 1]), false);
        assert_eq!(chosen.size, [1024, 1, 1]);
        assert_eq!(
            chosen.arrangement,
            Arrangement { width: 16, order: Order::Rows, full: false, size: None, is_flat: true, is_sub_group: false }
        );
    }

    #[test]
    fn a_chosen_size_that_the_kernel_sees_divides_the_range() {
        assert_eq!(partition([1200, 7, 1], None, true).size, [240, 1, 1]);
        assert_eq!(partition([13, 40, 3], None, true).size, [13, 10, 1]);
    }

    #[test]
    fn short_rows_share_a_gang() {
        let chosen = partition([8, 8, 1], Some([4, 4, 1]), true).arrangement;
        assert_eq!((chosen.order, chosen.full, chosen.gangs_in([4, 4, 1])), (Order::Linear, true, 1));
    }
}
