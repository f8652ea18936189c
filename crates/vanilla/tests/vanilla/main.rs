//! Tests on saves that the real engines wrote.

mod damage;
mod details;
mod folders;
mod hub;
mod support;
mod transfer;
