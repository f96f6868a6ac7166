//! The thin layer between the kernels and each instruction set.
//!
//! A vector has [`Simd::LANES`] lanes of 32 bits, one for each channel. A lane holds a sum, a
//! float, or a *word*: [`Simd::GROUP`] consecutive activations or weights. One operation,
//! [`Simd::dot`], serves both kinds of convolution. A dense one fills a word with consecutive
//! input channels, and a depthwise one with consecutive pixels.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "aarch64")]
pub mod neon;
#[cfg(target_arch = "x86_64")]
pub mod vnni;

/// The instructions that a kernel runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// Plain loops, on any processor.
    Reference,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// x86-64 with AVX-512 VNNI.
    Avx512Vnni,
    /// Any 64-bit ARM.
    Neon,
    /// 64-bit ARM with dot-product instructions.
    NeonDot,
}

impl InstructionSet {
    /// Those that this processor has, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let simd = [
            vnni::Vnni::detect().map(|_| Self::Avx512Vnni),
            avx2::Avx2::<false>::detect().map(|_| Self::Avx2),
        ];
        #[cfg(target_arch = "aarch64")]
        let simd = [neon::Neon::<true>::detect().map(|_| Self::NeonDot), Some(Self::Neon)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let simd = [];
        simd.into_iter().flatten().chain([Self::Reference])
    }

    /// The fastest that this processor has.
    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Reference)
    }

    /// Its usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reference => "no SIMD",
            Self::Avx2 => "AVX2",
            Self::Avx512Vnni => "AVX-512 VNNI",
            Self::Neon => "NEON",
            Self::NeonDot => "NEON with dot products",
        }
    }
}

/// Runs plain code that the compiler can vectorise, if it is all inlined. On x86-64 that is compiled
/// a second time, for AVX2. ARM needs no such thing, because it always has NEON.
#[inline(always)]
pub fn with_widest_vectors(body: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = avx2::Avx2::<false>::detect() {
        return avx2.enter(body);
    }
    body();
}

/// The most lanes of any instruction set.
pub const MAX_LANES: usize = 16;

/// An instruction set. A value of the type is proof that the processor has it.
///
/// The methods are fast only inside [`Simd::enter`], and only if everything between is inlined.
/// The unsafe ones need their pointers to be valid for one vector, or for `count` lanes where
/// they take a count. A count may be larger than a vector.
pub trait Simd: Copy + Send + Sync + 'static {
    /// Lanes in a vector.
    const LANES: usize;
    /// Activations or weights in a word.
    const GROUP: usize;
    /// What is added to each activation as it goes into a word.
    const OFFSET: i32 = 0;
    /// A vector of sums or words.
    type Ints: Copy;
    /// The last `GROUP` activations of each lane, on their way into a word. Any bytes make one.
    type Recent: Copy;
    /// A vector of floats.
    type Floats: Copy;

    fn detect() -> Option<Self>;
    /// Runs `body` as a function of its own, compiled for this instruction set.
    fn enter(self, body: impl FnOnce());

    /// Writes the weight at `place` in the word of `lane`, among the bytes of a vector.
    #[inline(always)]
    fn place_weight(vector: &mut [i8], lane: usize, place: usize, weight: i8) {
        vector[lane * Self::GROUP + place] = weight;
    }

    /// Reads a vector of weights, from `LANES * GROUP` bytes that are aligned to that.
    #[inline(always)]
    unsafe fn weights(self, from: *const i8) -> Self::Ints {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self::Ints>().read() }
    }

    /// Writes consecutive activations as words, starting `offset` activations into `words`.
    unsafe fn stage(self, activations: &[i8], words: *mut i32, offset: usize);
    /// The word at `from` in every lane.
    unsafe fn broadcast(self, from: *const i32) -> Self::Ints;
    /// Drops the first activation of each lane, and appends that lane's byte.
    unsafe fn slide(self, recent: Self::Recent, bytes: *const i8, count: usize) -> Self::Recent;
    fn to_words(self, recent: Self::Recent) -> Self::Ints;
    /// Adds each lane's products of activations and weights to its sum, exactly.
    fn dot(self, sums: Self::Ints, activations: Self::Ints, weights: Self::Ints) -> Self::Ints;

    /// The same for two words in a row. It may assume that the weights are [bounded](crate::bounded).
    #[inline(always)]
    fn dot_bounded(
        self,
        sums: Self::Ints,
        activations: [Self::Ints; 2],
        weights: [Self::Ints; 2],
    ) -> Self::Ints {
        self.dot(self.dot(sums, activations[0], weights[0]), activations[1], weights[1])
    }

    fn to_floats(self, sums: Self::Ints) -> Self::Floats;
    fn splat(self, value: f32) -> Self::Floats;
    /// `a * b + c`, rounded once.
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;
    /// The negative part and the positive part.
    fn split_sign(self, values: Self::Floats) -> [Self::Floats; 2];
    /// Reads a byte for each lane.
    unsafe fn widen(self, from: *const i8, count: usize) -> Self::Floats;
    /// Rounds ties to even, saturates, and writes a byte for each lane.
    unsafe fn narrow(self, values: Self::Floats, to: *mut i8, count: usize);

    /// The same for whole vectors, which are written `stride` bytes apart.
    #[inline(always)]
    unsafe fn narrow_all<const N: usize>(self, values: [Self::Floats; N], to: *mut i8, stride: usize) {
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { self.narrow(value, to.add(index * stride), Self::LANES) };
        }
    }

    /// The same for two runs of vectors, where each of the second is written just after its match in the first.
    #[inline(always)]
    unsafe fn narrow_pairs<const N: usize>(
        self,
        [first, second]: [[Self::Floats; N]; 2],
        to: *mut i8,
        stride: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            self.narrow_all(first, to, stride);
            self.narrow_all(second, to.add(Self::LANES), stride);
        }
    }
}

/// Reads up to 8 bytes, for instruction sets with no masked loads.
///
/// # Safety
/// `from` must be valid for `count` bytes, or for 8 if that is less.
#[inline(always)]
unsafe fn read_eight(from: *const i8, count: usize) -> [i8; 8] {
    #[cold]
    unsafe fn partial(from: *const i8, count: usize) -> [i8; 8] {
        // SAFETY: only the first `count` bytes are read.
        std::array::from_fn(|i| if i < count { unsafe { *from.add(i) } } else { 0 })
    }
    // SAFETY: the caller's promise.
    unsafe { if count >= 8 { from.cast::<[i8; 8]>().read() } else { partial(from, count) } }
}

/// Writes up to 8 bytes, for instruction sets with no masked stores.
///
/// # Safety
/// `to` must be valid for `count` bytes, or for 8 if that is less.
#[inline(always)]
unsafe fn write_eight(bytes: [i8; 8], to: *mut i8, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        if count >= 8 { to.cast::<[i8; 8]>().write(bytes) } else { to.copy_from(bytes.as_ptr(), count) }
    }
}
