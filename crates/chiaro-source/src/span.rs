//! Positions in source text. All the files of a compile share one offset space, which starts at 1.

/// The position of one byte. The default is no position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc(pub u32);

/// A half-open range of bytes. The default is no position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`. Macro expansion can put `last` first; then it is ignored.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: self.end.max(last.end) }
    }

    pub fn loc(self) -> Loc {
        Loc(self.start)
    }
}

impl From<Loc> for Span {
    fn from(loc: Loc) -> Span {
        Span { start: loc.0, end: loc.0 }
    }
}
