//! Gives a number to each `%name`, in order of first appearance.

use super::lexer::Lexer;
use crate::NumberType;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Ids<'a> {
    named: FxHashMap<&'a [u8], u32>,
    /// The ids of names that are small decimal numbers, which most are; 0 where none is given yet.
    numbered: Vec<u32>,
    most_numbered: usize,
    /// The numbers that stand for themselves.
    preserved: FxHashSet<u32>,
    last_fresh: u32,
    pub highest: u32,
}

impl<'a> Ids<'a> {
    pub fn new(text: &'a [u8], preserve_numbers: bool) -> Ids<'a> {
        let mut ids = Ids { most_numbered: text.len() / 4, ..Ids::default() };
        let mut lexer = Lexer::new(text);
        while preserve_numbers && !lexer.current.text.is_empty() {
            ids.preserved.extend(lexer.next().text.strip_prefix(b"%").and_then(number));
        }
        ids
    }

    /// The id that a token names.
    #[inline(always)]
    pub fn get(&mut self, token: &'a [u8]) -> Result<u32, String> {
        let Some(name) = token.strip_prefix(b"%") else {
            return Err(not_an_id(token));
        };
        let index = small_decimal(name).filter(|&index| index < self.most_numbered);
        let known = match index {
            Some(index) => self.numbered.get(index),
            None => self.named.get(name),
        };
        match known {
            Some(&id) if id != 0 => Ok(id),
            _ => self.assign(name, index),
        }
    }

    fn assign(&mut self, name: &'a [u8], index: Option<usize>) -> Result<u32, String> {
        let is_name = || !name.is_empty() && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if index.is_none() && !is_name() {
            return Err(format!("'%{}' is not an id: use letters, digits and '_'", name.escape_ascii()));
        }
        let preserved = if self.preserved.is_empty() { None } else { number(name) };
        let id = preserved.or_else(|| self.fresh()).filter(|&id| id != u32::MAX).ok_or("ids must be below 2^32 - 1")?;
        self.highest = self.highest.max(id);
        match index {
            Some(index) => {
                if index >= self.numbered.len() {
                    self.numbered.resize((index + 1).next_multiple_of(1024), 0);
                }
                self.numbered[index] = id;
            }
            None => _ = self.named.insert(name, id),
        }
        Ok(id)
    }

    fn fresh(&mut self) -> Option<u32> {
        self.last_fresh = (self.last_fresh + 1..u32::MAX).find(|id| !self.preserved.contains(id))?;
        Some(self.last_fresh)
    }
}

#[cold]
fn not_an_id(token: &[u8]) -> String {
    format!("expected an id, which starts with '%', but found '{}'", token.escape_ascii())
}

fn number(name: &[u8]) -> Option<u32> {
    name.first().filter(|first| first.is_ascii_digit())?;
    NumberType::U32.parse(name).ok().map(|bits| bits as u32)
}

#[inline]
fn small_decimal(name: &[u8]) -> Option<usize> {
    if !matches!(name, [b'1'..=b'9', ..]) || name.len() > 9 {
        return None;
    }
    name.iter().try_fold(0, |value, &byte| byte.is_ascii_digit().then(|| value * 10 + usize::from(byte - b'0')))
}
