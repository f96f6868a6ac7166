//! The tests of the real binary. They are one program, so that they are linked once and keep every core busy.

mod common;
mod kiosk;

mod bad_input;
mod dialogue;
mod fleet;
mod kills;
mod library;
mod limited_movement;
mod live;
mod mutations;
mod networks;
mod pictures;
mod pixels;
mod recordings;
mod rejection;
mod serial;
mod service;
mod store;
mod web;
