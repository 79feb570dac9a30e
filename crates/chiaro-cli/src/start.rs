//! The program's entry on GNU/Linux. Rust's own reads `/proc` to find the main stack's end, which takes a tenth as long as
//! a small compile, and compiles run on another stack.

#![expect(unsafe_code, reason = "the C library calls in here")]

use std::ffi::c_int;
use std::process::ExitCode;

const PANICKED: u8 = 101;

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: these take no pointer but a C string, and no other thread exists yet.
    unsafe {
        // A closed pipe is an error to report, and a closed standard stream must not give its number to a file.
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        for _ in (0..=libc::STDERR_FILENO).filter(|&stream| libc::fcntl(stream, libc::F_GETFD) < 0) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
    chiaro_heap::prefer_huge_pages();
    let code = std::panic::catch_unwind(crate::main).ok();
    (0..PANICKED).find(|&number| Some(ExitCode::from(number)) == code).unwrap_or(PANICKED).into()
}
