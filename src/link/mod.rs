//! Where events go, and where requests come from.

pub mod control;
pub mod serial;
pub mod stdout;
pub mod web;
