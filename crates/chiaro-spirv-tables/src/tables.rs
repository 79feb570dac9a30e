//! The grammar as flat arrays that refer to each other by offset, so that loading them needs no relocations.

use crate::grammar::{Entry, Grammar, Table};
use std::collections::HashMap;

pub fn write(grammar: &Grammar) -> Result<String, String> {
    let capabilities = grammar.kinds.iter().filter(|kind| kind.variant == "Capability").flat_map(|kind| &kind.entries);
    let capability_values =
        capabilities.flat_map(|entry| entry.names.iter().map(|name| (name.as_str(), entry.value))).collect();
    let mut writer = Writer { capability_values, ..Writer::default() };
    let opcodes = writer.table(&grammar.opcodes)?;
    let kinds: Vec<String> = grammar.kinds.iter().map(|kind| writer.table(kind)).collect::<Result<_, _>>()?;
    let sets: Vec<String> = grammar.sets.iter().map(|set| writer.table(set)).collect::<Result<_, _>>()?;
    let generators = writer.table(&grammar.generators)?;

    let mut by_opcode = Vec::new();
    for (index, entry) in grammar.opcodes.entries.iter().enumerate() {
        by_opcode.resize(entry.value as usize, "X".to_owned());
        by_opcode.push(index.to_string());
    }

    let mut out = String::from("\nuse crate::grammar::{Category::*, Entry, Name, Quantity::*, Slot, Span, Table};\n");
    out += &enumeration("What an operand is.", "Kind", &grammar.kinds);
    out += &enumeration("An extended instruction set that has a grammar.", "Set", &grammar.sets);
    out += &format!("\n#[rustfmt::skip]\npub static OPCODES: Table = {opcodes};\n");
    out += &format!("\n#[rustfmt::skip]\npub(crate) static GENERATORS: Table = {generators};\n");
    out += &array("KINDS", "Table", &kinds, 1);
    out += &array("SETS", "Table", &sets, 1);
    out += &array("ENTRIES", "Entry", &writer.entries, 1);
    out += &array("NAMES", "Name", &writer.names, 4);
    out += &array("SLOTS", "Slot", &writer.slots.items, 4);
    out += &array("CAPABILITIES", "u32", &writer.capabilities.items, 16);
    out += &array("EXTENSIONS", "Span", &writer.extensions.items, 8);
    out += "\n/// Marks a gap between opcodes.\nconst X: u16 = u16::MAX;\n";
    out += &array("BY_OPCODE", "u16", &by_opcode, 32);
    out += &format!("\n#[rustfmt::skip]\npub(crate) const TEXT: &str = \"\\\n{}\";\n", writer.text.join("\\\n"));
    Ok(out)
}

fn enumeration(about: &str, name: &str, tables: &[Table]) -> String {
    let variants: String = tables.iter().map(|table| format!("    {},\n", table.variant)).collect();
    format!("\n/// {about}\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum {name} {{\n{variants}}}\n")
}

fn array(name: &str, ty: &str, items: &[String], per_line: usize) -> String {
    let lines: String = items.chunks(per_line).map(|line| format!("    {},\n", line.join(", "))).collect();
    format!("\n#[rustfmt::skip]\npub(crate) static {name}: [{ty}; {}] = [\n{lines}];\n", items.len())
}

fn span(start: usize, length: usize) -> String {
    assert!(length < 1 << 8 && start < 1 << 24, "a span holds 24 bits of start and 8 of length");
    format!("Span({:#x})", start << 8 | length)
}

/// An array in which equal lists are stored once.
#[derive(Default)]
struct Pool {
    items: Vec<String>,
    starts: HashMap<Vec<String>, usize>,
}

impl Pool {
    fn add(&mut self, list: Vec<String>) -> String {
        let length = list.len();
        let start = *self.starts.entry(list).or_insert_with_key(|list| {
            self.items.extend_from_slice(list);
            self.items.len() - length
        });
        span(start, length)
    }
}

#[derive(Default)]
struct Writer<'a> {
    capability_values: HashMap<&'a str, u32>,
    text: Vec<&'a str>,
    text_length: usize,
    text_starts: HashMap<&'a str, usize>,
    entries: Vec<String>,
    names: Vec<String>,
    slots: Pool,
    capabilities: Pool,
    extensions: Pool,
}

impl<'a> Writer<'a> {
    fn table(&mut self, table: &'a Table) -> Result<String, String> {
        let (first_entry, first_name) = (self.entries.len(), self.names.len());
        let mut names = Vec::new();
        for entry in &table.entries {
            names.extend(entry.names.iter().map(|name| (name.len(), name, self.entries.len())));
            let row = self.entry(entry)?;
            self.entries.push(row);
        }
        names.sort();
        for (_, name, entry) in names {
            let text = self.text(name);
            self.names.push(format!("Name({text}, {entry})"));
        }
        let (entries, names) = (self.entries.len(), self.names.len());
        Ok(format!("Table({}, {first_entry}..{entries}, {first_name}..{names})", table.category))
    }

    fn entry(&mut self, entry: &'a Entry) -> Result<String, String> {
        let name = self.text(&entry.names[0]);
        let slots = self.slots.add(entry.operands.iter().map(|(kind, quantifier)| slot(kind, quantifier)).collect());
        let capabilities = entry.capabilities.iter().map(|name| {
            self.capability_values.get(name.as_str()).map(u32::to_string).ok_or(format!("no capability {name}"))
        });
        let capabilities = self.capabilities.add(capabilities.collect::<Result<_, _>>()?);
        let extensions = entry.extensions.iter().map(|name| self.text(name)).collect();
        let extensions = self.extensions.add(extensions);
        let first = minor_version(entry.version.as_deref().unwrap_or("1.0"));
        let last = minor_version(entry.last_version.as_deref().unwrap_or("None"));
        Ok(format!("Entry({}, {name}, {slots}, {capabilities}, {extensions}, {first}, {last})", entry.value))
    }

    fn text(&mut self, text: &'a str) -> String {
        let start = *self.text_starts.entry(text).or_insert_with(|| {
            self.text.push(text);
            self.text_length += text.len();
            self.text_length - text.len()
        });
        span(start, text.len())
    }
}

fn slot(kind: &str, quantifier: &str) -> String {
    let quantity = match quantifier {
        "?" => "Optional",
        "*" => "Any",
        _ => "One",
    };
    format!("Slot(Kind::{kind}, {quantity})")
}

fn minor_version(version: &str) -> u8 {
    version.strip_prefix("1.").and_then(|minor| minor.parse().ok()).unwrap_or(u8::MAX)
}
