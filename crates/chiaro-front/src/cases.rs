//! Lowering `switch`. The IR has no fall-through, so groups that fall into each other share one arm, where each runs
//! if the selector entered at it or before it.

use chiaro_ir::{Builder, Flags, Label, Op, Value};
use chiaro_source::{Budget, Limit, Result};

/// Labels, and the statements up to the next label.
pub struct Group<Body> {
    pub values: Vec<u64>,
    pub is_default: bool,
    /// Whether control may run off its end.
    pub falls_through: bool,
    pub body: Body,
}

/// Builds a switch, and hands out each group when it is time to build its statements.
pub struct Arms<'g, Body> {
    selector: Value,
    hints: Flags,
    /// The chains still to build, the next one last. The first holds the default, and may be empty.
    chains: Vec<&'g [Group<Body>]>,
    /// The groups left in the open arm, the next one last, each with its condition if it has one.
    groups: Vec<(&'g Body, Option<Value>)>,
    label: Option<Label>,
    in_guard: bool,
}

impl<'g, Body> Arms<'g, Body> {
    pub fn plan(selector: Value, hints: Flags, groups: &'g [Group<Body>]) -> Self {
        let chains = groups.split_inclusive(|group| !group.falls_through);
        let (default, cases): (Vec<_>, Vec<_>) = chains.partition(|chain| chain.iter().any(|group| group.is_default));
        let chains =
            [default.first().copied().unwrap_or_default()].into_iter().chain(cases.into_iter().rev()).collect();
        Arms { selector, hints, chains, groups: Vec::new(), label: None, in_guard: false }
    }

    /// The next group's body and what `break` leaves. After the last, closes the switch.
    pub fn next_group(&mut self, b: &mut Builder<'_>, budget: &Budget) -> Result<Option<(&'g Body, Label)>> {
        if std::mem::take(&mut self.in_guard) {
            b.end(&[]);
        }
        loop {
            if let (Some((body, condition)), Some(label)) = (self.groups.pop(), self.label) {
                self.in_guard = condition.map(|condition| b.begin_if(condition, Flags::empty())).is_some();
                return Ok(Some((body, label)));
            }
            let Some(chain) = self.chains.pop() else {
                b.end(&[]);
                return Ok(None);
            };
            let values = chain.iter().filter(|_| !self.chains.is_empty()).flat_map(|group| &group.values);
            let values: Vec<Value> = values.map(|&value| self.case(b, value)).collect();
            budget.check(Limit::Chain, values.len() as u64, b.loc)?;
            match self.label {
                None => self.label = Some(b.begin_switch(self.selector, self.hints, &values)),
                Some(_) => b.next_arm(&values),
            }
            let mut conditions = self.conditions(b, chain).into_iter();
            self.groups = chain.iter().map(|group| (&group.body, conditions.next())).collect();
            self.groups.reverse();
        }
    }

    fn case(&self, b: &mut Builder<'_>, value: u64) -> Value {
        b.cx.constants.splat_bits(b.type_of(self.selector), value)
    }

    /// Whether each group but the last has been entered: before the default, by the labels so far, and from it on, by
    /// the absence of the labels to come.
    fn conditions(&self, b: &mut Builder<'_>, chain: &[Group<Body>]) -> Vec<Value> {
        let default = chain.iter().position(|group| group.is_default).unwrap_or(chain.len().saturating_sub(1));
        let mut entered = Vec::new();
        let mut matched = b.bool(false);
        for group in &chain[..default] {
            matched = self.or_matches(b, matched, group);
            entered.push(matched);
        }
        matched = b.bool(false);
        for group in chain.iter().skip(default + 1).rev() {
            matched = self.or_matches(b, matched, group);
            entered.push(b.apply(Op::Not, &[matched]));
        }
        entered[default..].reverse();
        entered
    }

    fn or_matches(&self, b: &mut Builder<'_>, so_far: Value, group: &Group<Body>) -> Value {
        group.values.iter().fold(so_far, |so_far, &value| {
            let value = self.case(b, value);
            let matches = b.apply(Op::IEq, &[self.selector, value]);
            b.apply(Op::Or, &[so_far, matches])
        })
    }
}
