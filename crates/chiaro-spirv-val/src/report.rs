//! Errors, and the macros with which rules state them.

use chiaro_spirv_words::{DisassembleOptions, Disassembler, Instruction, Kind, Module};
use std::cell::RefCell;
use std::fmt;

/// Reports a message at a [`Site`](crate::facts::Site) unless a condition holds.
/// `%` and a number in the message is an id. A VUID is named only when the environment is Vulkan.
macro_rules! check {
    ($($arguments:tt)+) => {{ verify!($($arguments)+); }};
}

/// As `check!`, and gives the condition.
macro_rules! verify {
    ($site:expr, vuid = $vuid:expr, $holds:expr, $($message:tt)+) => {
        if $holds {
            true
        } else {
            $site.fail($vuid, format_args!($($message)+));
            false
        }
    };
    ($site:expr, $($rest:tt)+) => { verify!($site, vuid = "", $($rest)+) };
}

/// As `check!`, but a failure also ends the rule, because what follows would only repeat it.
macro_rules! require {
    ($($arguments:tt)+) => {
        if !verify!($($arguments)+) {
            return Default::default();
        }
    };
}

/// As `check!`, for a rule that only Vulkan has. A VUID of two parts is one of StandaloneSpirv's.
macro_rules! vulkan {
    ($site:expr, $vuid:expr, $holds:expr, $($message:tt)+) => {
        if $site.vulkan {
            check!($site, vuid = $vuid, $holds, $($message)+);
        }
    };
}

/// How much of an instruction's text an error quotes.
const LONGEST_QUOTE: usize = 240;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The offset in words of the instruction at fault; inside the header if the whole module is.
    pub word: usize,
    /// Vulkan's name for the rule.
    pub vuid: Option<String>,
    pub message: String,
    /// The instruction's text.
    pub instruction: Option<String>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "word {}: ", self.word)?;
        if let Some(vuid) = &self.vuid {
            write!(f, "[{vuid}] ")?;
        }
        f.write_str(&self.message)?;
        self.instruction.iter().try_for_each(|text| write!(f, "\n  {text}"))
    }
}

impl std::error::Error for Error {}

#[derive(Default)]
pub(crate) struct Faults {
    all: RefCell<Vec<Error>>,
    /// Faults that make the others untrustworthy, such as an undefined id.
    basic: RefCell<Vec<Error>>,
}

impl Faults {
    #[cold]
    pub fn add(&self, word: usize, vuid: &str, message: fmt::Arguments) {
        let vuid = match vuid.matches('-').count() {
            0 => None,
            1 => Some(format!("VUID-StandaloneSpirv-{vuid}")),
            _ => Some(format!("VUID-{vuid}")),
        };
        self.all.borrow_mut().push(Error { word, vuid, message: message.to_string(), instruction: None });
    }

    /// Runs a rule whose faults, if it finds any, are the only ones worth reporting.
    pub fn basic(&self, rule: impl FnOnce()) {
        let before = self.count();
        rule();
        self.basic.borrow_mut().extend(self.all.borrow_mut().drain(before..));
    }

    pub fn count(&self) -> usize {
        self.all.borrow().len()
    }

    pub fn any_basic(&self) -> bool {
        !self.basic.borrow().is_empty()
    }

    /// Puts the errors in order, gives ids their friendly names, and quotes each instruction.
    pub fn finish(self, module: &Module) -> Vec<Error> {
        let mut errors = if self.any_basic() { self.basic } else { self.all }.into_inner();
        if errors.is_empty() {
            return errors;
        }
        errors.sort_by_key(|error| error.word);
        errors.dedup();
        let text = Disassembler::new(module, &DisassembleOptions { no_indent: true, ..Default::default() });
        for same in errors.chunk_by_mut(|a, b| a.word == b.word) {
            let found = module.instructions.binary_search_by_key(&same[0].word, |inst| module.offset(inst));
            let instruction = found.ok().map(|index| quote(&text, &module.instructions[index]));
            for error in same {
                error.message = name_ids(&text, &error.message);
                error.instruction.clone_from(&instruction);
            }
        }
        errors
    }
}

/// An instruction on one line, with the control characters of its strings escaped.
fn quote<'a>(text: &Disassembler<'_, 'a>, inst: &Instruction<'a>) -> String {
    let mut bytes = Vec::new();
    text.instruction(inst, &mut bytes);
    let mut line = String::new();
    for letter in String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_QUOTE)]).chars() {
        if letter.is_control() { line.extend(letter.escape_default()) } else { line.push(letter) }
    }
    line + if bytes.len() > LONGEST_QUOTE { "..." } else { "" }
}

fn name_ids(text: &Disassembler, message: &str) -> String {
    let mut parts = message.split('%');
    let mut named = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let (digits, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
        text.id(digits.parse().unwrap_or(0), &mut named);
        named.extend(rest.bytes());
    }
    String::from_utf8_lossy(&named).into_owned()
}

/// The name of an enumerant.
pub(crate) fn name(kind: Kind, value: u32) -> &'static str {
    kind.enumerant(value).map_or("unknown", |entry| entry.name())
}

/// "A, B or C".
pub(crate) fn any_of<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// The names of some enumerants, as alternatives.
pub(crate) fn names(kind: Kind, values: &[u32]) -> String {
    any_of(values.iter().map(|&value| name(kind, value)))
}

/// A variant's name as a noun with its article: `ArrayOrPointerType` is "an array or pointer type".
pub(crate) fn noun(variant: impl fmt::Debug) -> String {
    let name = format!("{variant:?}");
    let mut noun = String::from(if name.starts_with(['A', 'E', 'I', 'O', 'U']) { "an" } else { "a" });
    for letter in name.chars() {
        noun.extend(letter.is_uppercase().then_some(' ').into_iter().chain(letter.to_lowercase()));
    }
    noun
}
