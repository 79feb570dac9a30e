//! What `#pragma dxc diagnostic` says about each place in the source.

use chiaro_source::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WarningLevel {
    Ignored,
    Warning,
    Error,
}

/// A state is the last rule in force, which leads to those before it.
type State = Option<usize>;

#[derive(Clone, Debug)]
struct Rule {
    group: String,
    level: WarningLevel,
    earlier: State,
}

#[derive(Clone, Debug, Default)]
pub struct WarningPragmas {
    rules: Vec<Rule>,
    /// The state from each offset on.
    changes: Vec<(Loc, State)>,
    current: State,
    pushed: Vec<State>,
}

impl WarningPragmas {
    /// The level that a pragma gives a group of warnings at a place, if one does.
    pub fn level(&self, group: &str, at: Loc) -> Option<WarningLevel> {
        let before = self.changes.partition_point(|change| change.0 <= at);
        let mut rules = std::iter::successors(self.changes[..before].last()?.1, |&rule| self.rules[rule].earlier)
            .map(|rule| &self.rules[rule]);
        rules.find(|rule| rule.group == group || rule.group == "everything").map(|rule| rule.level)
    }

    /// Whether any pragma sets a level.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub(crate) fn set(&mut self, group: &str, level: WarningLevel) {
        self.rules.push(Rule { group: group.to_owned(), level, earlier: self.current });
        self.current = Some(self.rules.len() - 1);
    }

    pub(crate) fn push(&mut self) {
        self.pushed.push(self.current);
    }

    pub(crate) fn pop(&mut self) -> bool {
        self.pushed.pop().inspect(|&state| self.current = state).is_some()
    }

    /// Records that the current state holds from `at`.
    pub(crate) fn mark(&mut self, at: Loc) {
        self.changes.push((at, self.current));
    }

    pub(crate) fn finish(&mut self) {
        self.changes.sort_by_key(|change| change.0);
    }
}
