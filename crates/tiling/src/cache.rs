//! Hints to the processor's cache. Only x86-64 gets any.

cfg_select! {
    target_arch = "x86_64" => {
        use std::arch::x86_64::{
            __m128i, _MM_HINT_T1, _mm_loadu_si128, _mm_prefetch, _mm_sfence, _mm_stream_si64, _mm_stream_si128,
        };

        #[inline(always)]
        pub fn prefetch(address: *const u8) {
            // SAFETY: a prefetch is only a hint, and faults at no address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        }

        /// Copies past the cache where it can. A [`fence`] must follow before the bytes are read.
        #[inline(always)]
        pub fn stream(to: &mut [u8], from: &[u8]) {
            let target = to.as_mut_ptr().cast::<__m128i>();
            if [to.len(), from.len()] == [size_of::<__m128i>(); 2] && target.is_aligned() {
                // SAFETY: both are one vector long, and the target is aligned.
                unsafe { _mm_stream_si128(target, _mm_loadu_si128(from.as_ptr().cast())) }
            } else if let (8, Ok(bytes)) = (to.len(), from.try_into())
                && target.cast::<i64>().is_aligned()
            {
                // SAFETY: the target is eight bytes long, and aligned.
                unsafe { _mm_stream_si64(target.cast(), i64::from_ne_bytes(bytes)) }
            } else {
                to.copy_from_slice(from);
            }
        }

        pub fn fence() {
            // SAFETY: every x86-64 processor has it.
            unsafe { _mm_sfence() }
        }
    }
    _ => {
        pub fn prefetch(_: *const u8) {}

        #[inline(always)]
        pub fn stream(to: &mut [u8], from: &[u8]) {
            to.copy_from_slice(from);
        }

        pub fn fence() {}
    }
}
