//! Dense filters whose products can be summed in 16 bits, four at a time.
//!
//! Processors with no dot-product instruction multiply bytes into 16 bits, and much of their work is
//! widening those to 32. They need widen only half as often if four products always fit. That holds when,
//! in each of a filter's [`groups`], the positive weights add up to no more than [`LIMIT`], and so do the
//! negative ones. The kernels check this for each layer, and the result is exact either way.

/// The most that the weights of one sign may add up to in a group. A byte times this fits 16 bits.
pub const LIMIT: u8 = 128;
/// Each run of this many weights holds two groups.
pub const SPAN: usize = 8;

/// The places of each group's weights, in a filter of `len`: the first halves of two words, or their second halves.
pub fn groups(len: usize) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
    let firsts = (0..len).step_by(SPAN).flat_map(|start| [start, start + 2]);
    firsts
        .map(move |first| [first, first + 1, first + 4, first + 5].into_iter().filter(move |&tap| tap < len))
}

/// Whether every group of a filter is within the limit.
pub(crate) fn holds(filter: &[i8]) -> bool {
    let (spans, rest) = filter.as_chunks::<SPAN>();
    let last = std::array::from_fn(|tap| rest.get(tap).copied().unwrap_or(0));
    // The sum of the sizes and the size of the sum add up to twice the larger of the two signs' sums.
    let widest = |span: &[i8; SPAN]| {
        let twice = |first: usize| {
            let group = [span[first], span[first + 1], span[first + 4], span[first + 5]].map(i16::from);
            group.iter().map(|weight| weight.abs()).sum::<i16>() + group.iter().sum::<i16>().abs()
        };
        twice(0).max(twice(2))
    };
    spans.iter().map(widest).fold(widest(&last), i16::max) <= 2 * i16::from(LIMIT)
}
