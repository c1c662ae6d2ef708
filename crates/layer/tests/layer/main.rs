//! The layer over a made-up driver.
#![allow(unsafe_code)]

mod chain;
mod device;
mod state;
