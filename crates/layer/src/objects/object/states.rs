//! What the checks keep with an object: one value of each type.

use std::any::Any;
use std::sync::OnceLock;

/// Most objects have only a few. Slots never move, so a value can be borrowed for as long as its object.
#[derive(Default)]
pub struct States {
    slots: [OnceLock<Box<dyn Any + Send + Sync>>; 4],
    more: OnceLock<Box<States>>,
}

impl States {
    pub fn get<T: Any + Default + Send + Sync>(&self) -> &T {
        let mut states = self.slots.iter().map(|slot| slot.get_or_init(|| Box::new(T::default())));
        states.find_map(|state| state.downcast_ref()).unwrap_or_else(|| self.more.get_or_init(Box::default).get())
    }
}
