//! What checks keep with an object.

use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use clarify_api::EMPTY_TABLE;
use clarify_layer::objects::{Kind, adopt};
use clarify_layer::{Beneath, CallSite};

#[derive(Default)]
struct Counter<const N: usize>(AtomicUsize);

#[test]
fn an_object_has_room_for_any_number_of_types() {
    // SAFETY: the table has no entries.
    let driver = unsafe { Beneath::new(EMPTY_TABLE) };
    let object = adopt(&driver, Kind::Context, ptr::dangling_mut(), CallSite::UNKNOWN).unwrap();
    macro_rules! count_in_each {
        ($($n:literal)*) => { [$(object.state::<Counter<$n>>().0.fetch_add(1, Ordering::Relaxed)),*] };
    }
    for round in 0..2 {
        assert_eq!(count_in_each!(0 1 2 3 4 5 6 7 8 9 10 11), [round; 12]);
    }
}
