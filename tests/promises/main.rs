//! The promises, on an in-memory disk that can be damaged, filled, held and counted.

mod cloud;
mod common;
mod costs;
mod damage;
mod erasing;
mod reports;
mod writer;

#[path = "../../fuzz/checks/reseal.rs"]
#[allow(dead_code, reason = "only player files are forged here")]
mod reseal;
