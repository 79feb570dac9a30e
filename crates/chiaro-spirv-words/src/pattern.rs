//! Which operand comes next in an instruction. The parser and the assembler both follow this.

use crate::grammar::{self, Category, Entry, Import, Kind, Quantity, Slot};

/// The operands still expected, last first.
#[derive(Default)]
pub(crate) struct Pattern(Vec<Slot>);

impl Pattern {
    #[inline]
    pub fn start(&mut self, slots: &[Slot]) {
        self.0.clear();
        self.expect(slots);
    }

    #[inline]
    fn expect(&mut self, slots: &[Slot]) {
        self.0.extend(slots.iter().rev());
    }

    /// The kind of the next operand, if the instruction cannot end here.
    #[inline]
    pub fn required(&self) -> Option<Kind> {
        self.0.last().filter(|slot| slot.quantity() == Quantity::One).map(|slot| slot.kind())
    }

    /// Takes the next operand's kind. Pairs are split, and a switch's literal is a context-dependent number.
    #[inline]
    pub fn take(&mut self) -> Option<Kind> {
        let slot = *self.0.last()?;
        if slot.quantity() != Quantity::Any {
            self.0.pop();
        }
        let (first, second) = match slot.kind() {
            Kind::PairLiteralIntegerIdRef => (Kind::LiteralContextDependentNumber, Kind::IdRef),
            Kind::PairIdRefLiteralInteger => (Kind::IdRef, Kind::LiteralInteger),
            Kind::PairIdRefIdRef => (Kind::IdRef, Kind::IdRef),
            kind => return Some(kind),
        };
        self.0.push(Slot(second, Quantity::One));
        Some(first)
    }

    /// Expects the parameters of an enumerant, or of each bit of a mask. Fails with a value that the kind lacks.
    pub fn follow_enumerant(&mut self, kind: Kind, value: u32) -> Result<(), u32> {
        if kind.category() == Category::ValueEnum {
            self.expect(kind.enumerant(value).ok_or(value)?.operands());
            return Ok(());
        }
        for bit in grammar::bits(value).rev() {
            self.expect(kind.enumerant(bit).ok_or(bit)?.operands());
        }
        Ok(())
    }

    /// Expects the operands of an extended instruction. A non-semantic one may have more ids than its grammar lists.
    pub fn follow_extended(&mut self, import: Import, instruction: Option<&Entry>) {
        self.start(if import.non_semantic { &[Slot(Kind::IdRef, Quantity::Any)] } else { &[] });
        self.expect(instruction.map_or(&[], Entry::operands));
    }

    /// Expects the operands of the operation that `OpSpecConstantOp` names, if it can name it.
    pub fn follow_operation(&mut self, operation: &Entry) -> bool {
        let allowed = grammar::is_spec_constant_operation(operation.value());
        if allowed {
            self.expect(&operation.operands()[2..]);
        }
        allowed
    }
}
