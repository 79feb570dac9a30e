//! The lengths of arrays that are declared without one.
//!
//! Where all of a name's indices are plain numbers, its tokens give the length. Otherwise the array gets a trial
//! length that no other has, its constant indices are noted, and the shader is compiled a second time.

use chiaro_front::Tokens;
use chiaro_front::literal::Number;
use chiaro_ir::{Length, Type, TypeKind};
use chiaro_pp::TokenKind;
use chiaro_source::{Result, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::parse::Declared;
use crate::shader::{Entity, Parser};

/// The first trial length.
const TRIAL: u32 = 40_961;

/// A name, after the block instance that it is a member of or else an empty symbol.
type Path = (Symbol, Symbol);

/// What the tokens say of a name's indices. The greatest applies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Indices {
    Below(u32),
    /// Some are expressions, whose names may all be constants.
    Computed,
    Varying,
}

#[derive(Default)]
pub struct Lengths {
    written: Option<FxHashMap<Path, Indices>>,
    /// Each array on trial, with the length that it needs so far, or nothing after an index that is not constant.
    trials: Vec<(Path, Option<u32>)>,
    /// What the trials came to, in the second compile.
    settled: Option<FxHashMap<Path, Option<u32>>>,
    /// The arrays that a later declaration may give a length.
    open: FxHashSet<Symbol>,
}

impl Lengths {
    /// What a second compile starts from, if there must be one.
    pub fn for_second_compile(&self) -> Option<Lengths> {
        (!self.trials.is_empty())
            .then(|| Lengths { settled: Some(self.trials.iter().copied().collect()), ..Lengths::default() })
    }

    pub fn is_on_trial(&self) -> bool {
        !self.trials.is_empty()
    }

    fn trial(&mut self, length: u32) -> Option<&mut Option<u32>> {
        self.trials.get_mut(length.checked_sub(TRIAL)? as usize).map(|trial| &mut trial.1)
    }

    #[inline]
    pub fn note_index(&mut self, length: i64, index: Option<i64>) {
        if let Some(needed) = self.trial(length as u32) {
            *needed = needed.zip(index).map(|(needed, index)| needed.max(index as u32 + 1));
        }
    }
}

impl Parser<'_, '_, '_> {
    /// One more than the highest index that the source applies to a name, or nothing if any is not a constant.
    /// `owner` is the block instance that the name is a member of, or else empty.
    pub fn extent(&mut self, owner: Symbol, name: Symbol, may_vary: bool) -> Option<u32> {
        if self.s.interface.lengths.written.is_none() {
            self.s.interface.lengths.written = Some(self.find_indices());
        }
        let Lengths { written, trials, settled, .. } = &mut self.s.interface.lengths;
        let of = |owner| written.as_ref()?.get(&(owner, name)).copied();
        match (of(owner).max(of(Symbol::EMPTY)).unwrap_or(Indices::Below(1)), settled) {
            (Indices::Below(length), _) => Some(length),
            (Indices::Varying, _) if may_vary => None,
            (_, Some(settled)) => settled.get(&(owner, name)).copied().flatten(),
            _ => {
                let known = trials.iter().position(|trial| trial.0 == (owner, name));
                trials.extend(known.is_none().then_some(((owner, name), Some(1))));
                Some(TRIAL + known.unwrap_or(trials.len() - 1) as u32)
            }
        }
    }

    fn find_indices(&self) -> FxHashMap<Path, Indices> {
        let (mut found, mut constants, mut braces) = (FxHashMap::default(), FxHashSet::default(), 0_usize);
        let (tokens, mut in_constant) = (self.tokens(), false);
        for (position, window) in tokens.windows(6).enumerate() {
            let [owner, before, name, open, index, close] = window else { continue };
            in_constant |= owner.kind == TokenKind::Word && self.text(owner.text) == "const";
            match name.kind {
                TokenKind::OpenBrace => braces += 1,
                TokenKind::CloseBrace => braces = braces.saturating_sub(1),
                TokenKind::Semicolon => in_constant = false,
                TokenKind::Word if in_constant && open.kind == TokenKind::Eq => _ = constants.insert(name.text),
                _ => {}
            }

            if (name.kind, open.kind) != (TokenKind::Word, TokenKind::OpenBracket)
                || index.kind == TokenKind::CloseBracket
            {
                continue;
            }
            // After a type, the number is a later declaration's length.
            let is_length =
                before.kind == TokenKind::Word && !matches!(self.text(before.text), "return" | "else" | "do");
            // In braces that declares something else, unless it is a built-in in its block.
            if is_length && braces > 0 && !self.text(name.text).starts_with("gl_") {
                continue;
            }
            let indices = match (index.kind, close.kind) {
                (TokenKind::Number, TokenKind::CloseBracket)
                    if let Ok((Number::Integer(number), _)) = Number::parse(self.text(index.text)) =>
                {
                    Indices::Below(u32::try_from(number).unwrap_or(u32::MAX).saturating_add((!is_length).into()).max(1))
                }
                _ => {
                    let mut words = tokens[position + 4..]
                        .iter()
                        .take_while(|it| !matches!(it.kind, TokenKind::OpenBracket | TokenKind::CloseBracket));
                    let varies = words.any(|it| {
                        it.kind == TokenKind::Word
                            && !constants.contains(&it.text)
                            && !self.text(it.text).starts_with("gl_Max")
                    });
                    if varies { Indices::Varying } else { Indices::Computed }
                }
            };
            let is_owned = (owner.kind, before.kind) == (TokenKind::Word, TokenKind::Dot);
            let known = found.entry((if is_owned { owner.text } else { Symbol::EMPTY }, name.text)).or_insert(indices);
            *known = indices.max(*known);
        }
        found
    }

    /// Gives whether a declaration only gives a length to an array of this block that had none. Notes one that has none.
    pub fn gives_length(&mut self, declared: &Declared) -> bool {
        let (TypeKind::Array(element, length), name) = (self.b.cx.types.kind(declared.ty), declared.name.text) else {
            return false;
        };
        let earlier = match self.s.bindings.of(name, self.s.block).next() {
            Some(Entity::Variable(earlier)) if self.s.interface.lengths.open.contains(&name) => {
                self.b.cx.types.kind(earlier.ty)
            }
            _ => TypeKind::Void,
        };
        let lengths = &mut self.s.interface.lengths;
        match (earlier, length) {
            (TypeKind::Array(its, _), Length::Runtime) => its == element,
            (TypeKind::Array(its, Length::Fixed(guess)), Length::Fixed(length)) if its == element => {
                lengths.open.remove(&name);
                match lengths.trial(guess) {
                    // From here on any index will do, so the trial is over.
                    Some(needed) => {
                        let settled = needed.map(|needed| needed.max(length));
                        let path = lengths.trials[(guess - TRIAL) as usize].0;
                        lengths.trials.push((path, settled));
                        true
                    }
                    None => guess == length,
                }
            }
            _ => {
                lengths.open.extend((length == Length::Runtime).then_some(name));
                false
            }
        }
    }

    /// An array with its outermost length settled, if it was not.
    pub fn with_length(&mut self, ty: Type, length: u32) -> Type {
        match self.b.cx.types.kind(ty) {
            TypeKind::Array(element, Length::Runtime) => self.b.cx.types.array(element, length),
            _ => ty,
        }
    }

    /// A variable's type, as long as its uses need.
    pub fn sized_by_use(&mut self, declared: &Declared) -> Result<Type> {
        self.member_sized_by_use(Symbol::EMPTY, declared)
    }

    pub fn member_sized_by_use(&mut self, owner: Symbol, declared: &Declared) -> Result<Type> {
        if !self.is_unsized(declared.ty) {
            return Ok(declared.ty);
        }
        let sized = self.extent(owner, declared.name.text, false).map(|length| self.with_length(declared.ty, length));
        match sized.filter(|&ty| !self.is_unsized(ty) && !self.s.profile.is_es) {
            Some(ty) => Ok(ty),
            None => bail!(declared.name.span, "the array '{}' needs a length", self.text(declared.name.text)),
        }
    }
}
