//! The limits that keep a compile's time, memory and stack bounded.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Diagnostic, Result, Span};

macro_rules! limits {
    ($($name:ident = $most:expr, $what:literal;)*) => {
        /// Something that input can make grow.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Limit { $(#[doc = $what] $name,)* }

        const LIMITS: &[(u64, &str)] = &[$(($most, $what),)*];
    };
}

limits! {
    Memory = 1 << 30, "bytes of working memory";
    Nesting = 256, "levels of nesting";
    Chain = 4096, "operators or `else if` arms in one chain";
    IncludeDepth = 200, "nested includes";
    Includes = 1 << 18, "files included";
    SourceBytes = 1 << 28, "bytes of source, with what it includes";
    Tokens = 1 << 25, "tokens";
    MacroTokens = 1 << 24, "tokens from macro expansion";
    InstantiationDepth = 256, "nested template instantiations";
    Instantiations = 1 << 17, "template instantiations";
    Scalars = 1 << 24, "scalars in one variable";
    Instructions = 1 << 22, "instructions in one function";
    UnrolledIterations = 1 << 16, "iterations of one unrolled loop";
}

/// About how many bytes a compile needs for each of some things. A lower limit on memory lowers their limits.
const BYTES_EACH: [(Limit, u64); 4] =
    [(Limit::SourceBytes, 2), (Limit::Tokens, 64), (Limit::MacroTokens, 16), (Limit::Instructions, 256)];

impl Limit {
    /// The default of each limit, and what it counts.
    pub fn table() -> &'static [(u64, &'static str)] {
        LIMITS
    }
}

/// One compile's allowance of each [`Limit`], and the flag that cancels it.
#[derive(Debug)]
pub struct Budget {
    most: [u64; LIMITS.len()],
    spent: [Cell<u64>; LIMITS.len()],
    cancelled: Option<Arc<AtomicBool>>,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { most: std::array::from_fn(|index| LIMITS[index].0), spent: Default::default(), cancelled: None }
    }
}

impl Budget {
    /// How the message starts when memory is the limit that is passed.
    pub const OUT_OF_MEMORY: &str = "out of memory";

    pub fn with_limit(mut self, limit: Limit, most: u64) -> Budget {
        self.most[limit as usize] = most;
        for (other, bytes) in
            BYTES_EACH.into_iter().filter(|_| limit == Limit::Memory && most < LIMITS[limit as usize].0)
        {
            self.most[other as usize] = self.most(other).min(most / bytes);
        }
        self
    }

    /// Makes the next check fail once `flag` is set, from any thread.
    pub fn with_cancel_flag(self, flag: Arc<AtomicBool>) -> Budget {
        Budget { cancelled: Some(flag), ..self }
    }

    pub fn most(&self, limit: Limit) -> u64 {
        self.most[limit as usize]
    }

    /// Fails if a depth or size is past its limit, or the compile is cancelled.
    #[inline]
    pub fn check(&self, limit: Limit, amount: u64, at: impl Into<Span>) -> Result<()> {
        if amount > self.most(limit) {
            return Err(self.exceeded(limit, at.into()));
        }
        match &self.cancelled {
            Some(flag) if flag.load(Ordering::Relaxed) => Err(Diagnostic::error(at, "the compile was cancelled")),
            _ => Ok(()),
        }
    }

    /// Adds to a total that runs over the whole compile, and checks it.
    #[inline]
    pub fn spend(&self, limit: Limit, amount: u64, at: impl Into<Span>) -> Result<()> {
        let spent = &self.spent[limit as usize];
        spent.set(spent.get().saturating_add(amount));
        self.check(limit, spent.get(), at)
    }

    #[cold]
    fn exceeded(&self, limit: Limit, at: Span) -> Box<Diagnostic> {
        let memory = self.most(Limit::Memory);
        let is_share = |&(other, bytes): &(Limit, u64)| other == limit && self.most(limit) == memory / bytes;
        let is_memory =
            limit == Limit::Memory || memory < LIMITS[Limit::Memory as usize].0 && BYTES_EACH.iter().any(is_share);
        let (prefix, limit) =
            if is_memory { (format!("{}: ", Budget::OUT_OF_MEMORY), Limit::Memory) } else { (String::new(), limit) };
        Diagnostic::error(at, format!("{prefix}more than {} {}", self.most(limit), LIMITS[limit as usize].1))
    }
}
