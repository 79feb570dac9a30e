//! Huge pages for a short-lived process, where faulting in small ones can take longer than the compile.

/// Asks for the main thread's heap to be in huge pages, and to keep what is freed. It changes only speed, and is for
/// the start of a program: a library must leave its host's heap alone.
pub fn prefer_huge_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        /// Address space only. Beyond it the heap grows in the usual way.
        const RESERVE: usize = 128 << 20;
        /// Less than the reserve and more than the heap starts with, so that taking it makes the heap grow.
        const SEED: usize = 1 << 20;

        // SAFETY: these calls only tune the allocator, and no block is read or written.
        unsafe {
            libc::mallopt(libc::M_TOP_PAD, RESERVE as i32);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 16 * SEED as i32);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * RESERVE as i32);
            let seed = std::hint::black_box(libc::malloc(SEED));
            libc::mallopt(libc::M_TOP_PAD, SEED as i32);
            if seed.is_null() {
                return;
            }
            let start = (seed.addr() + SEED).next_multiple_of(HUGE_PAGE);
            libc::madvise(seed.with_addr(start), RESERVE - HUGE_PAGE, libc::MADV_HUGEPAGE);
            // The seed is never freed or touched. It fills the gap, so that the next block starts a huge page.
            std::hint::black_box(libc::realloc(seed, start - seed.addr()));
        }
    }
}
