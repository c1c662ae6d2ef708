//! Counts programs and launches for the summary.

use clarify_report::journal;

use crate::calls::*;
use crate::{Call, Check, Reply};

pub struct Tally;

macro_rules! counted {
    ($($name:ident => $count:ident;)*) => {$(
        fn $name(&self, call: Call<'_, $name>) -> Reply<$name> {
            call.forward().inspect(|_| journal::$count())
        }
    )*};
}

impl Check for Tally {
    counted! {
        clEnqueueNDRangeKernel => count_launch;
        clEnqueueTask => count_launch;
        clLinkProgram => count_program;
    }

    /// A source that does not build has been judged all the same.
    fn clBuildProgram(&self, call: Call<'_, clBuildProgram>) -> Reply<clBuildProgram> {
        journal::count_program();
        call.forward()
    }
}
