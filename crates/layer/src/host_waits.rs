//! What the host's waits and queries say about commands.
#![allow(unsafe_code)]

use std::sync::Arc;

use clarify_api::sys::*;
use clarify_api::{FromC, List, Result};

use crate::Call;
use crate::calls::{clGetEventInfo, clWaitForEvents};
use crate::command::{Events, find_all};
use crate::objects::{self, Object};

impl Call<'_, clWaitForEvents> {
    pub fn awaited(&self) -> Events {
        // SAFETY: they are the program's arguments.
        find_all(unsafe { List::from_c((self.count, self.events)) }.items.unwrap_or_default())
    }
}

impl Call<'_, clGetEventInfo> {
    /// Forwards the query, and gives its event if the program has now learnt that the command has ended.
    pub fn forward_poll(self) -> Result<Option<Arc<Object>>> {
        self.forward()?;
        // SAFETY: the call has put a status there, unless the place is null.
        let status = || unsafe { Option::<cl_int>::from_c(self.answer.cast_const()) };
        let has_ended = self.name == CL_EVENT_COMMAND_EXECUTION_STATUS && status().is_some_and(|it| it <= CL_COMPLETE);
        Ok(has_ended.then(|| objects::find(self.event)).flatten())
    }
}
