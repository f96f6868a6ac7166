//! Fused int8 operators. All of Fewsign's hand-written SIMD is here.
//!
//! Describe an operator as a [`Layer`], and [`Kernel::new`] packs it for an [`InstructionSet`].
//! Tensors are `i8` with channels last.
//!
//! # Arithmetic
//!
//! Every instruction set gives the same bytes as the plain loops in `reference.rs`:
//!
//! - Weights are within ±127, and sums of products are exact in 32 bits.
//! - A sum is rescaled in `f32`, by fused multiply-adds in a fixed order.
//! - The result is rounded to the nearest integer, ties to even, and saturated. Saturation is
//!   also the ReLU and the ReLU6: their outputs have the zero point −128.
//!
//! Each kernel is written once, over the `Simd` trait in `isa/`.

mod blend;
pub mod bounded;
mod dense;
mod depthwise;
mod epilogue;
mod isa;
mod kernel;
mod layer;
mod rearrange;
mod reference;
mod words;

pub use isa::{InstructionSet, with_widest_vectors};
pub use kernel::{Kernel, Output, Scratch};
pub use layer::{Blend, Conv, Layer, Mix, Rearrange, Requantise, Shape, Term, Unsupported, Window};
